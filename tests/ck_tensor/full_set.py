"""Every kernel of ck_tensor, on the emulator. `make test-kernels` runs this file."""

from tests.ck_tensor.test_ck_tensor import install, run_installed_tests


def test_every_kernel_matches_the_reference_in_every_tier(tmp_path):
    prefix = install(tmp_path, "-DCK_KERNELS_EMULATOR=ON", "-DCK_TENSOR_FULL_SET=ON")
    output = run_installed_tests(prefix, "-j2")
    assert "contraction_complex_f64_awkward" in output
