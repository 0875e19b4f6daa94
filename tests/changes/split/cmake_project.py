"""A small C++ project, and a change that moves, renames and adds functions, and changes a signature."""

CHECK = "cmake -S . -B build -DCMAKE_CXX_COMPILER_FORCED=1 >/dev/null && cmake --build build && build/app"


def _build(sources):
    return (
        "cmake_minimum_required(VERSION 3.16)\nproject(tiny CXX)\n"
        "add_library(tiny\n" + "".join(f"  src/{each}.cc\n" for each in sources) + ")\n"
        "target_include_directories(tiny PUBLIC include)\n"
        "add_executable(app app/main.cc)\ntarget_link_libraries(app tiny)\n"
    )


def _header(*declarations):
    return "#pragma once\n\n" + "".join(f"{each};\n" for each in declarations)


def _source(headers, *definitions):
    return "".join(f'#include "{each}.h"\n' for each in headers) + "".join(
        f"\n{signature} {{\n  return {value};\n}}\n" for signature, value in definitions
    )


_CLAMP = "int Clamp(int x, int low, int high)", "x < low ? low : x > high ? high : x"
_SQUARE = "int Square(int x)", "x * x"

BEFORE = {
    "CMakeLists.txt": _build(["util", "relu", "scale", "shape"]),
    "README.md": "A tiny library.\n",
    "include/util.h": _header(_CLAMP[0], _SQUARE[0]),
    "src/util.cc": _source(["util"], _CLAMP, _SQUARE),
    "include/relu.h": _header("int Relu6(int x)"),
    "src/relu.cc": _source(["relu", "util"], ("int Relu6(int x)", "Clamp(x, 0, 6)")),
    "include/scale.h": _header("int Scale(int x)"),
    "src/scale.cc": _source(["scale"], ("int Scale(int x)", "2 * x")),
    "include/shape.h": _header("int NumElements(int rows, int columns)"),
    "src/shape.cc": _source(["shape"], ("int NumElements(int rows, int columns)", "rows * columns")),
    "app/main.cc": _source(
        ["relu", "scale", "shape"],
        ("int Activate()", "Relu6(9)"),
        ("int Scaled()", "Scale(3)"),
        ("int Counted()", "NumElements(2, 3)"),
        ("int main()", "Activate() + Scaled() + Counted() - 18"),
    ),
}
AFTER = {
    "CMakeLists.txt": _build(["util", "bounds", "relu", "scale", "shape", "swish"]),
    "README.md": "A tiny library, with HardSwish.\n",
    "include/util.h": _header(_SQUARE[0]),
    "src/util.cc": _source(["util"], _SQUARE),
    "include/bounds.h": _header(_CLAMP[0]),
    "src/bounds.cc": _source(["bounds"], _CLAMP),
    "src/relu.cc": _source(["relu", "bounds"], ("int Relu6(int x)", "Clamp(x, 0, 6)")),
    "include/scale.h": _header("int Scale(int x, int factor)"),
    "src/scale.cc": _source(["scale"], ("int Scale(int x, int factor)", "factor * x")),
    "include/shape.h": _header("int Numel(int rows, int columns)"),
    "src/shape.cc": _source(["shape"], ("int Numel(int rows, int columns)", "rows * columns")),
    "include/swish.h": _header("int HardSwish(int x)"),
    "src/swish.cc": _source(["swish", "bounds"], ("int HardSwish(int x)", "x * Clamp(x + 3, 0, 6) / 6")),
    "app/main.cc": _source(
        ["relu", "scale", "shape", "swish"],
        ("int Activate()", "HardSwish(Relu6(9))"),
        ("int Scaled()", "Scale(3, 2)"),
        ("int Counted()", "Numel(2, 3)"),
        ("int main()", "Activate() + Scaled() + Counted() - 18"),
    ),
}
