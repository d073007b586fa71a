"""Makes torch report NVIDIA cards that are not there. No tensor can be put on them."""

from types import SimpleNamespace

import torch

#: What the CUDA 13 build of torch has kernels for.
KERNELS = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


def fake_gpus(monkeypatch, *capabilities, driver_works=True, free_gb=80):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    answers = {
        "is_available": lambda: driver_works and bool(capabilities),
        "device_count": lambda: len(capabilities),
        "current_device": lambda: 0,
        "set_device": lambda index: None,
        "get_arch_list": lambda: KERNELS,
        "get_device_capability": capabilities.__getitem__,
        "get_device_name": lambda index=0: "Fake",
        "get_device_properties": lambda index: SimpleNamespace(uuid=index),
        "is_bf16_supported": lambda including_emulation=True: capabilities[0] >= (8, 0),
        "mem_get_info": lambda device=0: (int(free_gb * 1e9),) * 2,
        "memory_reserved": lambda device=0: 0,
        "memory_allocated": lambda device=0: 0,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, answer)
