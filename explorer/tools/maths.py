"""The maths tools: calculator, statistics and random_number."""

import math
import operator
import random
import statistics
from collections.abc import Callable
from functools import reduce

from explorer.common.threads import in_thread
from explorer.tools.arithmetic import checked, divide, evaluate, written
from explorer.tools.tool import Arguments, Number, Tool, ToolError, number, numbers, spec

_OPERATIONS: dict[str, Callable[[Number, Number], Number]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": divide,
}


async def _calculate(arguments: Arguments) -> str:
    """Only `expression` is advertised; the `operation` forms keep older prompts working."""
    if (expression := arguments.get("expression", "")) != "":
        return written(evaluate(str(expression)))
    operation = _OPERATIONS.get(str(arguments.get("operation")).lower())
    if operation is None:
        raise ToolError(
            'Give an `expression` such as "2.5 * 4", or an `operation` '
            f"({', '.join(_OPERATIONS)}) with `numbers`."
        )
    try:
        return written(reduce(lambda a, b: checked(operation(a, b)), _operands(arguments)))
    except ZeroDivisionError:
        raise ToolError("Division by zero has no result.") from None


def _operands(arguments: Arguments) -> list[Number]:
    for pair in (("a", "b"), ("num1", "num2")):
        if all(name in arguments for name in pair):
            return [number(arguments[name], name) for name in pair]
    return numbers(arguments.get("numbers"), "numbers")


async def _describe(arguments: Arguments) -> str:
    values = numbers(arguments.get("numbers", arguments.get("data")), "numbers")
    return await in_thread(_summary, values)


def _summary(values: list[Number]) -> str:
    whole = all(isinstance(value, int) for value in values)
    figures = {
        "count": len(values),
        "sum": sum(values) if whole else math.fsum(values),
        "mean": statistics.mean(values),
        "median": statistics.median(values),
        "min": min(values),
        "max": max(values),
        "population standard deviation": statistics.pstdev(values),
    }
    if len(values) > 1:
        figures["sample standard deviation"] = statistics.stdev(values)
    return "\n".join(f"{name}: {written(checked(value))}" for name, value in figures.items())


async def _draw(arguments: Arguments) -> str:
    low, high = (number(arguments.get(name), name) for name in ("min", "max"))
    if low > high:
        raise ToolError("`min` must not be above `max`.")
    whole = arguments.get("integer", isinstance(low, int) and isinstance(high, int))
    if str(whole).lower() not in ("true", "1"):
        return written(checked(random.uniform(low, high)))
    if math.ceil(low) > math.floor(high):
        raise ToolError("No whole number lies between `min` and `max`.")
    return written(checked(random.randint(math.ceil(low), math.floor(high))))


MATHS_TOOLS = (
    Tool(
        spec(
            "calculator", "Work out arithmetic, like 2^8 / sqrt(3)", expression={"type": "string"}
        ),
        _calculate,
    ),
    Tool(
        spec(
            "statistics",
            "Sum, mean, median, range and deviation",
            numbers={"type": "array", "items": {"type": "number"}},
        ),
        _describe,
    ),
    Tool(
        spec(
            "random_number",
            "Draw a random number",
            min={"type": "number"},
            max={"type": "number"},
            integer={"type": "boolean", "default": None},
        ),
        _draw,
    ),
)
