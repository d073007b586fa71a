"""Which NVIDIA GPUs the installed build of torch can use, and why it cannot use the others."""

import re

import torch

#: The oldest Linux driver for each major version of CUDA.
MIN_DRIVER = {"12": 525, "13": 580}


def usable_gpus() -> list[int]:
    if not torch.cuda.is_available():
        return []
    return [index for index in range(torch.cuda.device_count()) if _has_kernels(index)]


def obstacle() -> str | None:
    """Given that no GPU is usable: why not, if there is one at all."""
    # Cards are counted through the driver's management library, even where CUDA cannot start.
    if not torch.version.cuda or not torch.cuda.device_count():
        return None
    build = f"torch {torch.__version__} is built for CUDA {torch.version.cuda}"
    if not torch.cuda.is_available():
        oldest = MIN_DRIVER.get(torch.version.cuda.partition(".")[0])
        needed = f"driver {oldest} or later" if oldest else "a driver for that version"
        return (
            f"{build}, which cannot start here. It needs {needed} (see nvidia-smi); update the "
            "driver, or install a build of torch for an older CUDA"
        )
    major, minor = torch.cuda.get_device_capability(0)
    return (
        f"{build}, with kernels for {', '.join(torch.cuda.get_arch_list())} but none for the "
        f"{torch.cuda.get_device_name(0)} (sm_{major}{minor}); install a build of torch for this "
        "card, such as the one for CUDA 12.6 if it is older than sm_75"
    )


def _has_kernels(index: int) -> bool:
    """torch calls a card available even if the first kernel on it would fail."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not built:  # as on ROCm
        return True
    card = torch.cuda.get_device_capability(index)
    # Machine code (sm) serves later cards of its own generation, and PTX (compute) all later ones.
    return any(
        (int(major), int(minor)) <= card and (form == "compute" or int(major) == card[0])
        for form, major, minor in built
    )
