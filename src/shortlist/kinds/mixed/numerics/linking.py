"""Calls from one kernel to another that leave the second's code out of the first.

numba optimises a subroutine again in everything that calls it, directly or not. Here calls nest
five deep, and that would double a first run's wait.
"""

from typing import Any

from llvmlite import binding
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic


def apart(kernel: Any, *examples: Any) -> Any:
    """The kernel, for other kernels to call with such arguments. It is compiled or loaded now."""
    kinds = tuple(typeof(example) for example in examples)
    kernel.compile(kinds)
    compiled, symbol = kernel.overloads[kinds], f"{kernel.__module__}.{kernel.__name__}"
    signature = compiled.signature
    binding.add_symbol(
        symbol, compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    )

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        convention, result = context.call_conv, signature.return_type
        kind = convention.get_function_type(result, kinds)
        function = cgutils.get_or_insert_function(builder.module, kind, symbol)
        values = cgutils.unpack_tuple(builder, arguments[0])
        return convention.call_function(builder, function, result, kinds, values)[1]

    def call(_typing: Any, *arguments: Any) -> Any:
        return signature.return_type(types.StarArgTuple(kinds)), generate

    return intrinsic(call)
