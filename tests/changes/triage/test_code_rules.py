"""Commented-out code, logging and debug output."""

import pytest

C, PY = "lib/pool.cc", "lib/pool.py"


def wrapped(path, body):
    """`body` starts on line 3."""
    if path.endswith(".py"):
        indented = "".join(f"    {line}\n" for line in body.split("\n"))
        return f"def take(self, x):\n    begin(x)\n{indented}    return finish(x)\n"
    return f"void Pool::Take(int x) {{\n  Begin(x);\n{body}\n  Finish(x);\n}}\n"


def edited(history, path, old, new):
    return history.edited(path, wrapped(path, old), wrapped(path, new))


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        (C, "  Run(x);", "  // Run(x);", 3),
        (C, "  Run(x);", "  /* Run(x); */", 3),
        (C, "  Run(x);  // 运行", "  ///Run(x);  // 运行", 3),
        (C, "  Run(x);", "  // Run(x);  // too slow", 3),
        (C, "  Run(x);", "  // TODO: too slow\n  // Run(x);", 4),
        (C, "  Run(x);", "/*\n  Run(x);\n*/", 4),
        (C, "  Run(x);", "#if 0\n  Run(x);\n#endif", 4),
        (C, "  Run(x);", "  if (false) {\n    Run(x);\n  }", 4),
        (C, "  if (x) {\n    Run(x);\n  }", "  if (false && x) {\n    Run(x);\n  }", 4),
        (C, "  Run(first, second);", "  // Run(first,\n  // second);", 3),
        (C, "  Run(x);\n  Run(x);", "  Run(x);\n  // Run(x);", 4),
        (PY, "run(x)", "# run(x)", 3),
        (PY, "run(x)", "pass  # run(x)", 3),
        (PY, "run(x)", '"""\nrun(x)\n"""', 4),
        (PY, "run(x)", "if False:\n    run(x)", 4),
        (PY, "with self.lock:\n    run(x)", "# with self.lock:\nrun(x)", 3),
        (C, "", "  // __syncthreads();", 3),
        (C, "", "  // std::lock_guard<std::mutex> guard(mutex_);", 3),
    ],
)
def test_code_that_is_commented_out(history, path, old, new, line):
    assert edited(history, path, old, new) == [("commented-out-code", line)]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (C, "  Run(x);", ""),
        (C, "  Run(x);", "  // Run(x) takes the lock; see Pool::Run();\n  Run(x);"),
        (C, "  // Run(x);", "      //Run(x);"),
        (C, "  // Run(x);", "  Run(x);"),
        (C, "  // Run(a, b);\n  Go();\n  Run(a, b);", "  // Run(a,\n  // b);\n  Go();\n  Run(a,\n      b);"),
        (C, "", "  // y = Softmax(x);"),
        (C, "", "  // Callers do:\n  //   stream.Synchronize();"),
        (C, "  Run(x);", '  Say("// Run(x);");'),
        (C, "  Run(x, true);", "  Run(x, /*sync=*/true);"),
        (PY, "run(x)", 'launch("""\nrun(x)\n""")'),
        (PY, 'describe("""\nname (str): Any.\n""")', '"""\nname (str): Any.\n"""'),
        (PY, "y = a + b", "# y = a + b\ny = a + b"),
    ],
)
def test_what_is_not_commented_out_code(history, path, old, new):
    assert edited(history, path, old, new) == []


@pytest.mark.parametrize(("beside", "said"), [("CHECK_GT(x, 0);", "Code"), ("Run(x);", "A check")])
def test_a_check_that_another_replaces_is_only_dead_code(history, beside, said):
    old, new = wrapped(C, "assert(x > 0);"), wrapped(C, f"// assert(x > 0);\n{beside}")

    assert history.findings({C: old}, {C: new})[0].message.startswith(f"{said} is commented out")


def test_locks_syncs_and_checks_rank_before_other_code(history):
    lines = ["block = Next();", "PADDLE_ENFORCE_GT(n, 0);", "cudaDeviceSynchronize();", "mutex_.lock();"]
    before = {f"lib/{index}.cc": wrapped(C, line) for index, line in enumerate(lines)}
    after = {f"lib/{index}.cc": wrapped(C, f"// {line}") for index, line in enumerate(lines)}

    assert [each.message.partition(" is ")[0] for each in history.findings(before, after)] == [
        "A lock", "A synchronisation", "A check", "Code",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (C, 'VLOG(3) << "took " << x;', 'VLOG(0) << "took " << x;'),
        (C, 'VLOG(3) << "took " << x;', 'LOG(INFO) << "took "\n  << x;'),
        (C, 'VLOG(3) << "took a block";', 'LOG(WARNING) << "took a large block";'),
        (C, "VLOG(3) << x;", "LOG(INFO) << x;"),
        (C, 'VLOG(3) << "took " << x;', 'std::cout << "took " << x << std::endl;'),
        (C, 'DLOG(INFO) << "took";', 'LOG(INFO) << "took";'),
        (C, 'LOG_FIRST_N(INFO, 1) << "took";', 'LOG(INFO) << "took";'),
        (C, 'if (VLOG_IS_ON(3)) {\n  LOG(INFO) << "took";\n}', 'LOG(INFO) << "took";'),
        (C, '#ifdef DEBUG\nprintf("took");\n#endif', 'printf("took");'),
        (C, "", 'VLOG(0) << "took " << x;'),
        (PY, 'logger.debug("took %s", x)', "logger.info('took %s', x)"),
        (PY, 'self._log.debug(f"took {x}")', 'print(f"took {x}")'),
        (PY, 'if DEBUG >= 2: print(f"took {x}")', 'print(f"took {x}")'),
        (PY, "", "logger.setLevel(logging.DEBUG)"),
    ],
)
def test_logging_that_is_raised(history, path, old, new):
    assert edited(history, path, old, new) == [("always-on-logging", 3)]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (C, 'VLOG(0) << "took";', 'VLOG(3) << "took";'),
        (C, 'VLOG(6) << "took";', 'VLOG(1) << "took";'),
        (C, 'VLOG(0) << "tok";', 'VLOG(0) << "took";'),
        (C, "", 'if (x < 0) {\n  VLOG(0) << "giving up";\n}'),
        (C, 'VLOG(3) << "took";', 'if (FLAGS_trace) LOG(INFO) << "took";'),
        (C, "", 'VLOG(0) << "Take is not implemented";'),
        (C, "", 'LOG(WARNING) << "The pool is full.";'),
        (C, *(f'#ifndef GPU\nVLOG({level}) << "not supported";\n#endif' for level in (3, 0))),
        (
            C,
            *(
                f'if ({on}) {{ if (x) {{ LOG(INFO) << "a"; }} }}\nLOG(INFO) << "a";'
                for on in ("FLAGS_b", "b")
            ),
        ),
        (PY, 'if verbose:\n    print("took")', 'if not verbose:\n    return\nprint("took")'),
        (PY, 'logger.info("took")', 'logger.warning("took")'),
        (PY, "", 'logger.info("Loading the checkpoint")'),
        (PY, "", "if verbose:\n    logger.setLevel(logging.DEBUG)"),
        (PY, "", 'print(f"The model is saved to {x}")'),
        (PY, "", "if self.verbose:\n    print(x)"),
        (PY, "", "try:\n    run()\nexcept OSError as error:\n    print(error)"),
        (PY, "", "print(x, file=out)"),
        (PY, "", '"""\n>>> print(x)\n"""'),
        (PY, "print('x', x)", 'print(\n    "x",\n    x,\n)'),
        (C, "", "std::cout << table.str() << std::endl;"),
        (C, "", 'snprintf(buffer, 9, "%d", x);'),
        (C, "", '#ifndef NDEBUG\nprintf("x=%d", x);\n#endif'),
        (PY, "", "if self.breakpoints.hit(x):\n    print(x)\n    breakpoint()"),
        (PY, "", "at_level(4, lambda: print(x))"),
        (PY, "", 'def timing():\n    print("seconds:", x)'),
        ("lib/breakpoints.py", "", "print(x)"),
        ("tools/pool.py", "", "print(x)"),
        ("test/test_pool.py", "", "print(x)"),
        ("third_party/pool.py", "", "breakpoint()"),
    ],
)
def test_output_that_is_meant(history, path, old, new):
    assert edited(history, path, old, new) == []


@pytest.mark.parametrize(
    ("path", "new"),
    [
        (PY, "print(x)"),
        (PY, 'print("shape:", x.shape)'),
        (PY, 'print(f"{x=}", flush=True)'),
        (PY, 'print("padding", x)'),
        (PY, 'print("========")'),
        (PY, 'print("DEBUG: the value of x is now", x)'),
        (PY, 'print("调试", x)'),
        (PY, "breakpoint()"),
        (PY, "import pdb; pdb.set_trace()"),
        (PY, '__import__("ipdb").set_trace()'),
        (C, 'std::cout << "x: " << x << std::endl;'),
        (C, 'fprintf(stderr, "x=%d\\n", x);'),
        (C, 'if (threadIdx.x == 0) printf("%d\\n", x);'),
        (C, 'LOG(INFO) << "here 1";'),
        (C, 'VLOG(0) << "here 1";'),
        ("test/test_pool.py", 'print("11111")'),
        ("test/test_pool.py", "breakpoint()"),
    ],
)
def test_debug_output(history, path, new):
    assert edited(history, path, "", new) == [("debug-output", 3)]
