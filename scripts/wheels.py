#!/usr/bin/env python3
"""Check that the pinned versions install from wheels alone on every supported system."""

import subprocess
import sys
import tomllib
from dataclasses import dataclass

from environment import PYTHONS, ROOT
from packaging import tags
from packaging.pylock import Pylock
from packaging.utils import parse_wheel_filename


@dataclass(frozen=True)
class System:
    name: str
    sys_platform: str
    machine: str

    def platform_tags(self, python: str) -> list[str]:
        if self.sys_platform == "darwin":
            return list(tags.mac_platforms((13, 0), self.machine))
        if self.sys_platform == "win32":
            return [f"win_{self.machine.lower()}"]
        glibc = 39 if python == "3.15" else 28  # orjson's wheels for 3.15 need the newer one.
        policies = ["2014", *(f"_2_{minor}" for minor in range(5, glibc + 1))]
        return [f"manylinux{policy}_{self.machine}" for policy in policies]

    def markers(self, python: str) -> dict[str, str]:
        return {
            "sys_platform": self.sys_platform,
            "platform_machine": self.machine,
            "python_version": python,
            "python_full_version": f"{python}.0",
        }


SYSTEMS = (
    System("Linux", "linux", "x86_64"),
    System("Linux", "linux", "aarch64"),
    System("macOS 13", "darwin", "x86_64"),
    System("macOS 13", "darwin", "arm64"),
    System("Windows", "win32", "AMD64"),
)


def main() -> None:
    lock = resolve()
    problems = [
        f"Python {python} on {system.name} ({system.machine}) has no wheel of {', '.join(missing)}."
        for system in SYSTEMS
        for python in PYTHONS
        if (missing := without_wheels(lock, system, python))
    ]
    if problems:
        sys.exit("\n".join(problems))
    print(f"Wheels exist on {len(SYSTEMS)} systems for Python {PYTHONS[0]} to {PYTHONS[-1]}.")


def resolve() -> Pylock:
    """The packages that the app needs on any system, each with all of its files."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--format=pylock.toml"]
    command += ["--universal", f"--python-version={PYTHONS[0]}", "--constraint=constraints.txt"]
    result = subprocess.run([*command, "pyproject.toml"], cwd=ROOT, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit("The pinned versions could not be resolved. The cause is above.")
    return Pylock.from_dict(tomllib.loads(result.stdout.decode()))


def without_wheels(lock: Pylock, system: System, python: str) -> list[str]:
    version, platforms = tuple(map(int, python.split("."))), system.platform_tags(python)
    abi = f"cp{python.replace('.', '')}"
    accepted = {
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, abi, platforms),
    }
    return [
        f"{package.name} {package.version}"
        for package in lock.packages
        if not package.marker or package.marker.evaluate(system.markers(python))
        if not any(accepted & parse_wheel_filename(w.filename)[3] for w in package.wheels or ())
    ]


if __name__ == "__main__":
    main()
