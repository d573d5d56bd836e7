import platform

import pytest

from mlbench.runner.provenance.processor import Processor, find_processor

X86 = """processor\t: 0
vendor_id\t: AuthenticAMD
cpu family\t: 25
model\t\t: 1
model name\t: AMD  EPYC
flags\t\t: fpu sse2 ibpb fma avx2 hypervisor
"""
ARM = "Features\t: fp asimd ssbs sve\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (X86, Processor("AMD EPYC", "AuthenticAMD family 25 model 1", ["avx2", "fma", "sse2"])),
        (ARM, Processor(platform.machine(), "implementer 0x41 part 0xd40", ["asimd", "sve"])),
        ("", Processor(platform.machine())),
    ],
)
def test_a_cpu_is_its_model_and_its_arithmetic_features(tmp_path, monkeypatch, text, wanted):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    (tmp_path / "cpuinfo").write_text(text)
    assert find_processor(tmp_path / "cpuinfo") == wanted
