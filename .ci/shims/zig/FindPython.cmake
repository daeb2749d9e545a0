# Stands in for the other system's Python: this one's headers, and a library of empty functions with
# every name in them. Linking against that reports any other missing symbol, even on macOS, where a
# real build leaves all of them until the module is loaded.
file(COPY ${HOST_PYTHON_HEADERS}/ DESTINATION python PATTERN pyconfig.h EXCLUDE)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/pyconfig.h DESTINATION python)

execute_process(
  COMMAND grep -rhoE "\\b_?Py[A-Za-z0-9_]+" ${HOST_PYTHON_HEADERS}
  COMMAND sort -u
  COMMAND sed "s/.*/extern \"C\" PYTHON_STUB_EXPORT void &() {}/"
  OUTPUT_VARIABLE functions COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT python_stub.cpp CONTENT "#include \"python_stub_export.h\"\n${functions}")

add_library(python_stub SHARED ${CMAKE_BINARY_DIR}/python_stub.cpp)
include(GenerateExportHeader)
generate_export_header(python_stub)
target_include_directories(python_stub SYSTEM INTERFACE ${CMAKE_BINARY_DIR}/python)
add_library(Python::Module ALIAS python_stub)

function(python_add_library name)
  list(REMOVE_ITEM ARGN MODULE WITH_SOABI)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE Python::Module)
  if(CMAKE_SYSTEM_NAME STREQUAL FreeBSD)
    target_link_options(${name} PRIVATE LINKER:-z,defs)
  endif()
endfunction()
