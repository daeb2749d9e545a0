cmake_minimum_required(VERSION 3.26)
project(gamete LANGUAGES CXX)

option(GAMETE_WERROR "Treat warnings as errors" OFF)
set(GAMETE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "gamete needs GCC or Clang vector extensions: on Windows, use clang-cl")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 CONFIG REQUIRED)
include_directories(cpp)

# No fused multiply-add: every instruction set must round alike.
set(flags -Wall -Wextra -ffp-contract=off -fno-math-errno)
if(GAMETE_WERROR)
  list(APPEND flags -Werror)
endif()
if(GAMETE_SANITIZE)
  list(APPEND flags -fsanitize=${GAMETE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${GAMETE_SANITIZE})
endif()
if(MSVC)
  list(TRANSFORM flags PREPEND /clang:)
endif()
add_compile_options(${flags})

function(add_core_module name)
  python_add_library(${name} MODULE WITH_SOABI ${ARGN})
  target_link_libraries(${name} PRIVATE pybind11::headers Threads::Threads)
  install(TARGETS ${name} DESTINATION gamete/_core)
endfunction()

add_core_module(cpu cpp/bindings/cpu.cpp)

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(FILTER binding_sources EXCLUDE REGEX "/cpu\\.cpp$")
add_library(bindings OBJECT ${binding_sources})
set_target_properties(bindings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(bindings PRIVATE pybind11::headers Python::Module)
if(GAMETE_SANITIZE)
  # Optimising them with their checks would take longer than all the tests.
  target_compile_options(bindings PRIVATE -O0)
endif()

file(GLOB kernel_sources CONFIGURE_DEPENDS cpp/kernels/*.cpp cpp/support/*.cpp)
set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
set(instruction_sets baseline)
# The compiler is asked, because systems name the processor differently and may build for another.
# A universal macOS build fails this test on its Arm half, and so gets the baseline alone.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("int main() { return __x86_64__; }" GAMETE_TARGETS_X86_64)
if(GAMETE_TARGETS_X86_64)
  list(APPEND instruction_sets avx2 avx512)
  target_compile_definitions(cpu PRIVATE GAMETE_HAS_AVX_MODULES)
endif()

foreach(isa IN LISTS instruction_sets)
  add_core_module(${isa} ${kernel_sources} $<TARGET_OBJECTS:bindings>)
  target_compile_options(${isa} PRIVATE ${${isa}_flags})
  # Most kernels take longer to read these headers than to compile.
  target_precompile_headers(${isa} PRIVATE cpp/support/parallel.hpp cpp/support/simd.hpp)
endforeach()
