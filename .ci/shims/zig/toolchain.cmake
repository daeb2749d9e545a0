# CMake's probes of the compiler must not link, or Zig would build its C++ library for them.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_CXX_COMPILER_ID_FLAGS_ALWAYS -c)
set(CMAKE_INSTALL_NAME_TOOL true)
set(PYBIND11_NOPYTHON ON)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
