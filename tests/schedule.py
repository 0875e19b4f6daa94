"""Which tests run where, and in what order."""

SLOW = (
    "gpu/test_compile.py",
    "opwatch/test_verify.py",
    "opwatch/test_serve.py",
    "gpu/test_kernels.py",
    "dashboard/test_batches.py",
    "opcheck/test_frameworks.py",
    "opwatch/test_upgrade.py",
    "opwatch/test_stack.py",
    "opwatch/test_real_servers.py",
    "browser/",
    "opwatch/test_backups.py",
    "dashboard/test_simulated_day.py",
    "gpu/test_standin.py",
    "test_own_ops.py",
    "test_packaging.py",
    "dashboard/test_model_tier.py",
    "opwatch/test_verify_touched_ops.py",
    "bot/test_whole_way.py",
    "bot/test_fault_run.py",
    "opcheck/test_sample.py",
    "runner/test_builds.py",
)
"""Whole systems, compilers and simulations, the longest first. They get the marker `slow`."""

NEXT = ("site/", "released/", "opwatch/", "bot/", "dashboard/", "opcheck/")
"""The folders that start after those, the ones with the longest files first."""

ON_ONE_WORKER = ("site/",)
"""Folders whose files share a fixture that takes long to build."""

ON_BOTH_DATABASES = (
    "bot/test_webhooks.py",
    "dashboard/test_queue.py",
    "opwatch/operation/test_races.py",
    "released/",
)
"""Locks, order, stored homes and odd text, where one statement may act differently with other values.

They get the marker `both_databases`.
"""

TRIAGED = ("browser/", "dashboard/triage/", "dashboard/test_pages.py", "dashboard/insights/test_pages.py")
"""They look at the findings of what they merge, and get the marker `triaged`."""

THOROUGH = (
    "gpu/test_compile.py::test_every_variant_compiles_and_none_spills",
    "gpu/test_kernels.py::test_the_suites_own_cases_pass[wave64]",
    "gpu/test_kernels.py::test_the_self_test_passes_and_launches_every_variant[wave32]",
    "gpu/test_standin.py::test_the_self_test_passes_on_the_device_that_the_environment_selects",
    "gpu/test_standin.py::test_what_the_benchmark_tunes_is_what_the_next_process_launches",
    "bot/test_fault_run.py",
    "browser/test_questions.py",
    "dashboard/test_batches.py::test_batches_blame_the_same_changes_as_single_runs",
    "dashboard/test_fuzzing.py::test_a_find_is_traced_to_its_change_and_then_judges_later_ones",
    "dashboard/test_model_tier.py",
    "dashboard/test_simulated_day.py",
    "opcheck/test_frameworks.py::test_each_mode_runs[torch-compiled]",
    "opcheck/test_frameworks.py::test_a_script_shows_a_fault_with_the_framework_alone[jax",
    "opcheck/recorded/test_wheels.py::test_a_training_step_gives_cases_and_nothing_else_can_be_called[torch]",
    "opcheck/test_sample.py::test_the_history_tells_its_story",
    "opwatch/test_backups.py::test_a_backup_under_load_restores_whole",
    "opwatch/test_backups.py::test_a_damaged_backup_changes_nothing",
    "opwatch/test_backups.py::test_what_would_lose_data_is_refused",
    "opwatch/test_real_servers.py",
    "opwatch/test_serve.py",
    "opcheck/test_entries.py::test_the_numpy_target_passes_every_op_with_no_code_of_its_own",
    "opwatch/test_stack.py",
    "opwatch/test_verify.py::test_a_blobless_clone_is_filled_in_as_runs_need_it",
    "opwatch/test_verify.py::test_a_build_runs_once_per_tree_and_a_failed_one_is_inconclusive",
    "opwatch/test_verify.py::test_a_gpu_that_cannot_run_the_reference_kernels_is_out_of_service",
    "opwatch/test_verify.py::test_a_hang_costs_one_case",
    "opwatch/test_verify.py::test_wheels_are_waited_for_installed_and_reused",
    "opwatch/test_verify_touched_ops.py",
    "runner/test_builds.py::test_a_new_release_of_a_dependency",
    "test_own_ops.py",
    "test_packaging.py::test_the_wheel_judges_a_framework_whose_modules_have_our_names",
)
"""What does not fit CI's 15 minutes on two cores, and runs with `.ci/run --all`."""

MARKED = {"slow": SLOW, "thorough": THOROUGH, "both_databases": ON_BOTH_DATABASES, "triaged": TRIAGED}


def unit(test):
    """What goes to one worker with it: its file, or a whole folder."""
    return next(filter(test.startswith, ON_ONE_WORKER), test.partition("::")[0])


def rank(path):
    """The slow files start first, so that no worker is left alone with one at the end."""
    order = (*SLOW, *NEXT, "")
    return next(place for place, entry in enumerate(order) if path.startswith(entry))
