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
    python_requires=">=3.14",
    install_requires=[
        "numpy>=2.5",
        "scipy>=1.18",
        "cvxopt>=1.3.3",
        "numba>=0.68",
        "threadpoolctl>=3.8",
        "joblib>=1.6",
        "tqdm>=4.70",
        "psutil>=7.2",
    ],
    extras_require={
        "plot": ["matplotlib>=3.11"],
        "lab": ["svmtoolbox[plot,sklearn]", "ipywidgets>=8.1", "pandas>=3.1", "h5py>=3.16"],
        "wavelets": ["PyWavelets>=1.10"],
        "sklearn": ["scikit-learn>=1.10"],
        "dask": ["dask[distributed]>=2027.1"],
        "test": [
            "svmtoolbox[lab,dask,wavelets]",
            "pytest>=9.2",
            "pytest-xdist>=3.9",
            "hypothesis>=6.179",
            "mypy",
            "miss_hit>=0.9.44",
            "nbclient>=0.11",
            "ipykernel>=7.4",
        ],
        "bench": [
            "svmtoolbox[plot,sklearn]",
            "scikit-learn-intelex; platform_machine in 'x86_64 AMD64' and sys_platform != 'darwin'",
        ],
        "dev": ["svmtoolbox[test]", "ruff", "import-linter", "sphinx", "furo", "build"],
    },
    classifiers=[
        "Programming Language :: Python :: 3.14",
        "Intended Audience :: Education",
        "Intended Audience :: Science/Research",
        "Topic :: Scientific/Engineering :: Artificial Intelligence",
        "Typing :: Typed",
    ],
)
