"""Arithmetic on a parsed expression. Nothing is compiled or run."""

import ast
import math
import operator
from collections.abc import Callable

from explorer.tools.tool import Number, ToolError

MAX_CHARACTERS = 2000
MAX_DIGITS = 1000
_LIMIT = 10**MAX_DIGITS
_TOO_LARGE = f"The result is too large: whole numbers stop at {MAX_DIGITS} digits."
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "π": "pi"})


def divide(left: Number, right: Number) -> Number:
    exact = isinstance(left, int) and isinstance(right, int) and left % right == 0
    return left // right if exact else left / right


def _power(base: Number, exponent: Number) -> Number:
    # Checked beforehand: computing 9**9**9 would hold the server for minutes.
    if base and abs(base) != 1 and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise ToolError(_TOO_LARGE)
    return checked(base**exponent)


def _factorial(value: Number) -> int:
    if value != int(value):
        raise ValueError
    if value > MAX_DIGITS:
        raise ToolError(_TOO_LARGE)
    return math.factorial(int(value))


def _round(value: Number, places: int = 0) -> Number:
    # Rounding to -n places builds 10**n.
    return round(value, max(-MAX_DIGITS, min(places, MAX_DIGITS)))


_OPERATORS: dict[type[ast.AST], Callable[..., Number]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: divide,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: _power,
    ast.UAdd: operator.pos, ast.USub: operator.neg,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Number]] = {
    "abs": abs, "min": min, "max": max, "round": _round, "floor": math.floor, "ceil": math.ceil,
    "sqrt": math.sqrt, "pow": _power, "exp": math.exp, "factorial": _factorial,
    "ln": math.log, "log": math.log, "log2": math.log2, "log10": math.log10,
    "sin": math.sin, "cos": math.cos, "tan": math.tan,
    "asin": math.asin, "acos": math.acos, "atan": math.atan,
}  # fmt: skip
_CONSTANTS = {"pi": math.pi, "e": math.e}
_GRAMMAR = (
    "Write arithmetic only: numbers without separators, + - * / // % ^, brackets, pi, e and "
    f"{', '.join(_FUNCTIONS)}."
)


def evaluate(expression: str) -> Number:
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(f"The expression is over {MAX_CHARACTERS} characters. Split it up.")
    source = " ".join(expression.translate(_SPELLINGS).lower().split()).removesuffix("=")
    if any(quote in source for quote in "'\"#"):
        raise ToolError(_GRAMMAR)
    try:
        return _value(ast.parse(source, mode="eval").body)
    except (SyntaxError, TypeError, UnicodeError):
        raise ToolError(_GRAMMAR) from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is nested too deeply. Split it up.") from None
    except ZeroDivisionError:
        raise ToolError("Division by zero has no result.") from None
    except OverflowError:
        raise ToolError("The result is too large to represent.") from None
    except ValueError:
        raise ToolError("The expression has no real result.") from None


def checked(value: Number | complex) -> Number:
    if not isinstance(value, int | float):
        raise ToolError("The expression has no real result.")
    if isinstance(value, float) and not math.isfinite(value):
        raise ToolError("The result is too large to represent.")
    if abs(value) >= _LIMIT:
        raise ToolError(_TOO_LARGE)
    return value


def written(value: Number) -> str:
    """A number as text. A float gets 15 digits, so that 0.1 + 0.2 is 0.3."""
    return str(value) if isinstance(value, int) else f"{value + 0.0:.15g}"


def _value(node: ast.expr) -> Number:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return checked(value)
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return checked(_OPERATORS[type(op)](_value(left), _value(right)))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in _FUNCTIONS:
            return checked(_FUNCTIONS[name](*map(_value, args)))
    raise ToolError(_GRAMMAR)
