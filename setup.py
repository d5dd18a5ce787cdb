import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
PACKAGE = (HERE / "svmtoolbox" / "__init__.py").read_text(encoding="utf-8")

setup(
    name="svmtoolbox",
    version=re.findall(r'__version__ = "(.*)"', PACKAGE)[0],
    description="The SVM-KM MATLAB toolbox in Python, with certified optima",
    long_description=(HERE / "README.rst").read_text(encoding="utf-8"),
    long_description_content_type="text/x-rst",
    license="BSD-3-Clause",
    packages=find_packages(include=["svmtoolbox", "svmtoolbox.*"]),
    package_data={"svmtoolbox": ["py.typed"], "svmtoolbox.matlab": ["*.m"]},
    python_requires=">=3.10",
    install_requires=[
        "numpy>=1.26.1",
        "scipy>=1.12",
        "cvxopt>=1.3.2",
        "numba>=0.60",
        # Its wheels for Intel Macs end there, and a build from source needs LLVM.
        "numba<0.63; sys_platform == 'darwin' and platform_machine == 'x86_64'",
        "threadpoolctl>=3.2",
        "joblib>=1.4",
        "tqdm>=4.66",
        "psutil>=5.9",
    ],
    extras_require={
        "plot": ["matplotlib>=3.8"],
        "lab": ["svmtoolbox[plot,sklearn]", "ipywidgets>=8.1", "pandas>=2.1", "h5py>=3.10"],
        "wavelets": ["PyWavelets>=1.5"],
        "sklearn": ["scikit-learn>=1.6"],
        "dask": ["dask[distributed]>=2024.8"],
        "test": [
            "svmtoolbox[lab,dask,wavelets]",
            "pytest>=8",
            "pytest-xdist>=3.5",
            "hypothesis>=6.100",
            "mypy",
            "miss_hit>=0.9.44",
            "nbclient>=0.10",
            "ipykernel>=6.29",
        ],
        "bench": [
            "svmtoolbox[plot,sklearn]",
            "scikit-learn-intelex; platform_machine in 'x86_64 AMD64' and sys_platform != 'darwin'",
        ],
        "dev": ["svmtoolbox[test]", "ruff", "import-linter", "sphinx", "furo", "build"],
    },
    classifiers=[
        "Programming Language :: Python :: 3",
        "Intended Audience :: Education",
        "Intended Audience :: Science/Research",
        "Topic :: Scientific/Engineering :: Artificial Intelligence",
        "Typing :: Typed",
    ],
)
