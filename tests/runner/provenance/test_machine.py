import platform

import pytest

from mlbench.runner.provenance.machine import this_machine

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
        (X86, ("AMD EPYC", "AuthenticAMD family 25 model 1", ["avx2", "fma", "sse2"])),
        (ARM, (platform.machine(), "implementer 0x41 part 0xd40", ["asimd", "sve"])),
        ("", (platform.machine(), None, None)),
    ],
)
def test_a_cpu_is_its_model_and_its_arithmetic_features(tmp_path, monkeypatch, text, wanted):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    (tmp_path / "cpuinfo").write_text(text)
    found = this_machine(tmp_path / "cpuinfo")
    assert (found.cpu, found.cpu_model, found.cpu_features) == wanted
