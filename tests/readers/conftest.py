import pytest
import torch

from tailrex.readers.document.general import load_general


@pytest.fixture(scope="session")
def general():
    return load_general(torch.device("cpu"))
