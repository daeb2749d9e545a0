# Once CMakeLists.txt has been read, takes the instruction flags off the AVX-512 module.
function(put_avx512_on_simde)
  get_target_property(options avx512 COMPILE_OPTIONS)
  list(FILTER options EXCLUDE REGEX "^-m")
  # GCC remarks that vectors are passed differently without their registers.
  set_target_properties(avx512 PROPERTIES COMPILE_OPTIONS "${options};-Wno-psabi")
  target_compile_definitions(avx512 PRIVATE __AVX2__ __AVX512F__)
  target_include_directories(avx512 SYSTEM PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_compile_options(bindings PRIVATE -O0)
endfunction()
cmake_language(DEFER CALL put_avx512_on_simde)
