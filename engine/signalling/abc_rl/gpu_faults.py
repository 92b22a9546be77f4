"""What a fault of the GPU means for a run. torch reports every one as a RuntimeError."""

from engine.errors import InputError


def first_line(error: RuntimeError) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def tolerated_gpu_fault(error: RuntimeError, device_choice: str) -> str:
    """The cause, if the CPU may take over."""
    cause = first_line(error)
    if device_choice == "cuda":
        raise InputError(f"The GPU failed ({cause}). Choose the device cpu or auto.") from error
    return cause
