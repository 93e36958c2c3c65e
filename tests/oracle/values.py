"""Numbers and arrays, where Kiln's differ from CPython's and NumPy's."""

import math
import operator
from fractions import Fraction

import numpy as np

np.seterr(all="ignore")

OPERATORS = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "MatMult": operator.matmul,
}

# Whether a float operation has rounded or left the finite numbers. Devices may then disagree,
# since they may fuse a multiply and an add.
rounded = False


def kind(value):
    return np.asarray(value).dtype.kind


def is_python(value):
    return type(value) in (bool, int, float)


def widened(dtype):
    return np.dtype(np.int32) if dtype.kind in "iu" and dtype.itemsize < 4 else dtype


def widen(value):
    if isinstance(value, np.ndarray):
        value = value.view(np.ndarray)
    return value.astype(widened(value.dtype), copy=False) if hasattr(value, "dtype") else value


def convert(value, dtype):
    """A cast or a store: integers wrap, and floats stop at the integer type's bounds."""
    dtype = np.dtype(dtype)
    if isinstance(value, np.ndarray | tuple | list):
        elements = [convert(element, dtype) for element in np.asarray(value).flat]
        return np.array(elements, dtype).reshape(np.shape(value)).view(Array)
    if dtype.kind in "bf":
        return dtype.type(value)
    if kind(value) == "f":
        bounds = np.iinfo(widened(dtype))
        value = 0 if math.isnan(value) else min(max(float(value), bounds.min), bounds.max)
    return np.uint64(int(value) % 2**64).astype(dtype)


def python_int(value=0):
    return int(convert(value, np.int64))


class Cast:
    """`float32` and its kin, which both convert and name a dtype."""

    def __init__(self, name):
        self.dtype = np.dtype(name)

    def __call__(self, value):
        return widen(convert(value, self.dtype))


class Array(np.ndarray):
    def __getitem__(self, index):
        item = super().__getitem__(index)
        return item if isinstance(item, np.ndarray) else widen(item)

    def __setitem__(self, index, value):
        super().__setitem__(index, convert(value, self.dtype))

    def __iter__(self):
        return (self[at] for at in range(len(self)))

    def __array_ufunc__(self, ufunc, method, *operands, **options):
        result = getattr(ufunc, method)(*map(widen, operands), **options)
        return result.view(Array) if isinstance(result, np.ndarray) else result

    def astype(self, dtype, **_):
        return convert(self, dtype)


def binary(name, a, b):
    operation = OPERATORS[name]
    if "c" in (kind(a), kind(b)):
        return operation(a, b)
    floats = "f" in (kind(a), kind(b)) or name == "Div"
    if not floats and name in ("FloorDiv", "Mod") and not np.all(b):
        raise ZeroDivisionError
    if not (is_python(a) and is_python(b)):
        result = operation(a, b)
    elif floats or name == "Pow" and b < 0:
        result = float(operation(np.float64(a), np.float64(b)))
    elif name in ("LShift", "RShift", "Pow"):
        result = int(operation(np.int64(a), np.int64(b)))
    else:
        result = operation(a, b)
        result = result if type(result) is bool else python_int(result)
    if floats and name != "MatMult":
        note_rounding(name, a, b, result)
    return result


def note_rounding(name, a, b, result):
    global rounded
    a, b = (np.asarray(operand).astype(np.asarray(result).dtype) for operand in (a, b))
    for parts in np.broadcast(a, b, result):
        if rounded or not np.all(np.isfinite(parts)):
            rounded = True
            return
        left, right, value = (Fraction(float(part)) for part in parts)
        rounded = OPERATORS[name](left, right) != value


def negative(value):
    return python_int(-value) if type(value) is int else -value


def augment(name, target, value):
    result = binary(name, target, value)
    if not isinstance(target, np.ndarray):
        return result
    target[...] = result
    return target


def update(name, array, index, evaluate):
    array[index] = binary(name, array[index], evaluate())


def promote(value, others):
    """`value` in the type that it has where it meets `others`."""
    numbers = [value, *others]
    if all(map(is_python, numbers)):
        return next(it for it in (float, int, bool) if it in map(type, numbers))(value)
    return np.result_type(*numbers).type(value)


def extreme(choose):
    def function(*values):
        values = list(values[0]) if len(values) == 1 else values
        return promote(choose(values), values)

    return function


def keeping_precision(function):
    """A `math` function that keeps float32, and gives NaN outside its domain."""

    def wrapper(*arguments):
        typed = [it for it in arguments if kind(it) == "f" and not is_python(it)]
        dtype = np.result_type(*typed).type if typed else float
        return dtype(function(*(np.float64(dtype(it)) for it in arguments)))

    return wrapper


def math_functions():
    names = "sqrt cbrt hypot exp exp2 expm1 log2 log10 log1p sin cos tan asin acos atan atan2"
    names += " sinh cosh tanh asinh acosh atanh copysign fmod fabs radians degrees pow"
    functions = {name: getattr(np, name) for name in names.split()}
    functions |= {name: getattr(math, name) for name in ("erf", "erfc", "gamma", "lgamma")}
    functions["log"] = lambda x, base=math.e: np.log(x) / np.log(base)
    functions = {name: keeping_precision(function) for name, function in functions.items()}
    for name in ("floor", "ceil", "trunc"):
        functions[name] = lambda x, name=name: python_int(getattr(np, name)(x))
    functions["remainder"] = keeping_precision(math.remainder)
    functions["nextafter"] = np.nextafter
    functions["ldexp"] = lambda x, i: np.ldexp(x if kind(x) == "f" else float(x), int(i))
    functions["frexp"] = lambda x: (np.frexp(x)[0], math.frexp(x)[1])
    unchanged = "isnan isinf isfinite pi e tau inf nan".split()
    return functions | {name: getattr(math, name) for name in unchanged}


def python_round(x, digits=None):
    if digits is not None:
        return np.round(x, digits)
    return python_int(np.rint(x) if kind(x) == "f" else x)


DTYPES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split()
CASTS = {name: Cast(name) for name in DTYPES}
python_int.dtype = np.dtype(np.int64)

BUILTINS = CASTS | {
    "int": python_int,
    "round": python_round,
    "abs": lambda x: python_int(abs(x)) if type(x) is int else abs(x),
    "min": extreme(min),
    "max": extreme(max),
    "pow": lambda a, b: binary("Pow", a, b),
    "divmod": lambda a, b: (binary("FloorDiv", a, b), binary("Mod", a, b)),
}
