"""Gives a CPU build of torch a `cuda:0` with real values, gradients and CUDA's autocast rules.

Import it before torch, as `pytest -p simulated_cuda` does. It cannot be undone, and it rests on
private parts of the pinned torch. As on a card, mixed devices, a generator of the wrong device and
`.numpy()` raise, and `torch.cuda.set_sync_debug_mode` reports each wait. It says nothing about
cuDNN, fused attention, `torch.compile`, nondeterminism, memory or speed.
"""

# ruff: noqa: E402 (the library has to be loaded before torch)
import ctypes
import os
import subprocess
import warnings
import zlib
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path


def _library():
    """Compiled once for each version of its source and of torch."""
    source, home = Path(__file__).with_suffix(".cpp"), Path(find_spec("torch").origin).parent
    stamp = zlib.crc32(source.read_bytes() + f"{home} {version('torch')}".encode())
    built = source.parents[2] / "build" / f"simulated-cuda-{stamp:x}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        scratch = built.with_suffix(f".{os.getpid()}")
        command = ["g++", "-std=c++20", "-shared", "-fPIC", source, f"-I{home}/include"]
        command += [f"-L{home}/lib", "-lc10", "-ltorch_cpu", f"-Wl,-rpath,{home}/lib"]
        subprocess.run([*command, "-o", scratch], check=True)
        scratch.replace(built)
    return built


ctypes.CDLL(_library())

import pytest
import torch
import torch._dynamo  # it looks for real cards when it is imported
from fake_gpus import fake_gpus
from torch._decomp import decomposition_table
from torch.optim import optimizer
from torch.utils import _foreach_utils
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

aten, CUDA, CPU = torch.ops.aten, torch.device("cuda", 0), torch.device("cpu")
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
#: Their results, or the shapes of those, depend on values that are on the device.
READING = {aten._local_scalar_dense, aten.nonzero, aten.equal, aten.masked_select}
HostGenerator = torch.Generator


class OnDevice(torch.Tensor):
    """It claims to be on the device, and `host` has its values."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        with torch.inference_mode(host.is_inference()):
            tensor = torch.Tensor._make_wrapper_subclass(
                cls, host.shape, host.stride(), host.storage_offset(), dtype=host.dtype, device=CUDA
            )
        tensor.host = host
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return _dispatch(op, args, kwargs or {})

    def tolist(self):
        return self.detach().cpu().tolist()

    def __repr__(self):
        return f"OnDevice({self.host!r})"


class Generator(HostGenerator):
    #: By address, since an operator gets another Python object for the same generator.
    on_device = {}  # noqa: RUF012

    def __new__(cls, device="cpu"):
        generator = HostGenerator.__new__(cls, "cpu")
        if _is_cuda(torch.device(device)):
            cls.on_device[generator._cdata] = generator
        return generator

    def __init__(self, device="cpu"):
        pass


class Mode(TorchDispatchMode):
    """It also sees the operators that make a tensor on the device from none."""

    sync_debug = "default"

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # nothing is compiled here, and the wrapper is slow

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        return _dispatch(op, args, kwargs or {})


def _lstm_cell(from_input, from_hidden, cell, input_bias=None, hidden_bias=None):
    gates = from_input + from_hidden + (0 if input_bias is None else input_bias + hidden_bias)
    i, f, c, o = gates.chunk(4, 1)
    i, f, c, o = i.sigmoid(), f.sigmoid(), c.tanh(), o.sigmoid()
    new_cell = f * cell + i * c
    return o * new_cell.tanh(), new_cell, torch.cat([i, f, c, o], 1)


def _lstm_cell_backward(of_hidden, of_cell, cell, new_cell, gates, has_bias):
    (i, f, c, o), t = gates.chunk(4, 1), new_cell.tanh()
    of_hidden = torch.zeros_like(new_cell) if of_hidden is None else of_hidden
    g = of_hidden * o * (1 - t * t) + (0 if of_cell is None else of_cell)
    parts = [g * c * i * (1 - i), g * cell * f * (1 - f), g * i * (1 - c * c)]
    of_gates = torch.cat([*parts, of_hidden * t * o * (1 - o)], 1)
    return of_gates, g * f, of_gates.sum(0) if has_bias else None


def _widening(softmax):
    return lambda x, dim, to_float: softmax(x.float() if to_float else x, dim, False)


def _narrowing(backward):
    return lambda gradient, out, dim, dtype: backward(gradient, out, dim, out.dtype).to(dtype)


#: The operators, or forms of them, that only CUDA has.
STAND_INS = {
    aten._thnn_fused_lstm_cell.default: _lstm_cell,
    aten._thnn_fused_lstm_cell_backward_impl.default: _lstm_cell_backward,
    **{op.default: _widening(op) for op in (aten._softmax, aten._log_softmax)},
    **{
        op.default: _narrowing(op)
        for op in (aten._softmax_backward_data, aten._log_softmax_backward_data)
    },
    **{
        op.default: decomposition_table[op.default]
        for op in (aten._fused_rms_norm, aten._fused_rms_norm_backward)
    },
}


def _is_cuda(value):
    return isinstance(value, torch.device) and value.type == "cuda"


def _is_on_host(value):
    return isinstance(value, torch.Tensor) and not isinstance(value, OnDevice) and not value.is_meta


def _to_host(value):
    return value.host if isinstance(value, OnDevice) else CPU if _is_cuda(value) else value


def _mapped(function, value):
    """torch's own `tree_map` would take most of the tests' time."""
    if isinstance(value, (list, tuple)):
        return type(value)([_mapped(function, item) for item in value])
    return function(value)


@cache
def _is_composite(op):
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return op not in STAND_INS and has_kernel(op.name(), COMPOSITE)


def _dispatch(op, args, kwargs):
    given = []
    _mapped(given.append, [*args, *kwargs.values()])
    involved = any(type(value) is OnDevice or _is_cuda(value) for value in given)
    generator = kwargs.get("generator")
    if generator is not None and (generator._cdata in Generator.on_device) != involved:
        raise RuntimeError(f"{op} got a generator of the wrong device")
    if not involved:
        return op(*args, **kwargs)
    if _is_composite(op):
        with Mode():
            return op._op_dk(COMPOSITE, *args, **kwargs)
    stays = kwargs.get("device") is None or _is_cuda(kwargs["device"])
    if _waits(op, args, kwargs, given, stays):
        if Mode.sync_debug == "error":
            raise RuntimeError(f"called a synchronizing CUDA operation ({op})")
        if Mode.sync_debug == "warn":
            warnings.warn(f"called a synchronizing CUDA operation ({op})", stacklevel=1)
    return _compute(op, args, kwargs, given, stays)


def _waits(op, args, kwargs, given, stays):
    """Whether the host would wait for the device. It raises if the two are mixed."""
    kind, on_host = op.overloadpacket, list(filter(_is_on_host, given))
    if kind in (aten._to_copy, aten.copy_):
        overlaps = kwargs.get("non_blocking") and getattr(args[0], "was_pinned", False)
        return bool(on_host or not stays) and args[0].numel() > 0 and not overlaps
    has_arrays = any(tensor.ndim for tensor in on_host)  # a single number may come along
    if kind in INDEXING and isinstance(args[0], OnDevice):
        return has_arrays or any(getattr(value, "dtype", None) == torch.bool for value in given[1:])
    writes_to_host = op._schema.is_mutable and _is_on_host(args[0])
    if kwargs.get("device") is None and (has_arrays or writes_to_host):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {op}")
    return kind in READING


def _compute(op, args, kwargs, given, stays):
    host_kwargs = {name: _mapped(_to_host, value) for name, value in kwargs.items()}
    is_plain_view = op.is_view and not args[0].is_inference()
    with torch.inference_mode(False) if is_plain_view else torch._C._DisableAutocast():
        results = STAND_INS.get(op, op)(*_mapped(_to_host, args), **host_kwargs)
    if torch.Tag.inplace_view in op.tags:
        tensor, host = args[0], args[0].host
        with no_dispatch(), torch._C._PreserveDispatchKeyGuard():
            torch._C._set_meta_in_tls_dispatch_include(True)
            aten.as_strided_(tensor, host.shape, host.stride(), host.storage_offset())
    if op._schema.is_mutable:
        owners = {id(value.host): value for value in given if isinstance(value, OnDevice)}
        return _mapped(lambda value: owners.get(id(value), value), results)

    def to_device(value):
        if not (stays and isinstance(value, torch.Tensor)):
            return value
        return OnDevice(value.detach() if value.requires_grad else value)

    return _mapped(to_device, results)


def _pinned(tensor):
    copy = tensor.clone()
    copy.was_pinned = True
    return copy


def _install():
    fake_gpus(pytest.MonkeyPatch(), (9, 0))
    torch.version.cuda = None  # or libraries would look for CUDA's own files
    for name in ("_lazy_init", "empty_cache", "synchronize", "manual_seed_all"):
        setattr(torch.cuda, name, lambda *args: None)
    torch.cuda.is_current_stream_capturing = lambda: False
    torch.cuda.set_sync_debug_mode = lambda mode: setattr(Mode, "sync_debug", mode)
    torch.Generator, torch.Tensor.pin_memory = Generator, _pinned
    torch._C._set_only_lift_cpu_tensors(True)
    torch.backends.mkldnn.enabled = False  # its bfloat16 convolutions differ from run to run
    # Modes belong to one thread.
    torch.autograd.set_multithreading_enabled(False)
    os.environ["HF_DEACTIVATE_ASYNC_LOAD"] = "1"
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    optimizer._foreach_supported_types.append(OnDevice)
    _foreach_utils._foreach_supported_types.append(OnDevice)
    Mode().__enter__()


_install()
