"""The Triton kernel is compiled for a real card, without one. test_low_rank.py checks its sums."""

import os
import subprocess
import sys

import pytest

# In a process of its own, since Triton's interpreter is switched on for good at import.
PROGRAM = """
import triton
from triton.backends.compiler import GPUTarget
from fsbench.engine.triton_kernels import COLUMNS, ROWS, _low_rank_amsgrad as kernel

fixed = dict(H=250, epsilon=1e-8, beta1=0.9, beta2=0.999, RANK=64, ROWS=ROWS, COLUMNS=COLUMNS)
types = {
    name: "constexpr" if name in fixed else "*fp32" if name.endswith("_at") else "i32"
    for name in kernel.arg_names
}
built = triton.compile(triton.compiler.ASTSource(kernel, types, fixed), GPUTarget("cuda", 86, 32))
print(built.metadata.shared, len(built.asm["cubin"]), "sm_86" in built.asm["ptx"])
"""
SHARED_BYTES_OF_SM_86 = 99 * 1024


def test_the_kernel_compiles_for_sm_86(tmp_path):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    shared, size, is_for_the_card = run.stdout.split()
    assert int(shared) <= SHARED_BYTES_OF_SM_86
    assert (int(size) > 0, is_for_the_card) == (True, "True")
