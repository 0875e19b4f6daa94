"""JAX's public array API. Its random numbers take keys, which are no tensors of ours."""

# mypy: disable-error-code="import-not-found"
import jax

RECORD = (
    "jax.numpy", "jax.numpy.linalg", "jax.numpy.fft", "jax.nn", "jax.lax", "jax.scipy.special",
    "jax.scipy.linalg", "jax.scipy.fft", "jax.scipy.signal", "jax.image",
)  # fmt: skip
DEFINED_IN = {
    "jax": (
        "jax.numpy.", "jax.nn.", "jax.lax.", "jax._src.numpy.", "jax._src.nn.", "jax._src.lax.",
        "jax._src.scipy.", "jax._src.image.",
    )
}  # fmt: skip
EXAMPLE_IMPORTS = "import jax.numpy as jnp, numpy as np\nfrom jax import lax"
TENSOR = jax.Array
