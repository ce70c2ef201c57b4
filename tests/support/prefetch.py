"""Run it to download what the tests would otherwise fetch on first use."""

from tests.support.coding_tools import obstacle
from tests.support.coding_tools.install import PACKAGES, command_folder
from tests.support.real_models import install_ollama, small_weights

if __name__ == "__main__":
    for tool in () if obstacle() else PACKAGES:
        command_folder(tool)
    install_ollama()
    small_weights()
