find_library(CUNIT_LIBRARY cunit REQUIRED)

# CTest reads this first. So every test compiles afresh, and one that turns the cache on again still
# leaves the user's alone.
file(CONFIGURE OUTPUT environment.cmake CONTENT [[
set(ENV{YOKE_CACHE} off)
set(ENV{YOKE_CACHE_DIR} "@CMAKE_CURRENT_BINARY_DIR@/cache")
unset(ENV{YOKE_TRUSTED_CACHE})
]] @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

# Every other source under unit/ is shared by the test programs.
file(GLOB_RECURSE test_programs CONFIGURE_DEPENDS unit/*_test.c)
file(GLOB_RECURSE test_helpers CONFIGURE_DEPENDS unit/*.c)
list(REMOVE_ITEM test_helpers ${test_programs})
add_library(yoke_testing STATIC ${test_helpers})
target_link_libraries(yoke_testing PUBLIC yoke_core ${CUNIT_LIBRARY})

foreach(source ${test_programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} yoke_testing)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

add_subdirectory(fuzz)

# The command's tests need NumPy, which the first python3 on the path may lack.
find_program(python_on_path python3 REQUIRED)
execute_process(COMMAND ${python_on_path} -c "import numpy" RESULT_VARIABLE lacks_numpy ERROR_QUIET)
if(lacks_numpy)
  set(python /usr/bin/python3)
else()
  set(python ${python_on_path})
endif()
file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(script ${command_tests})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND ${python} -B ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT YOKE=$<TARGET_FILE:yoke>)
endforeach()

add_test(NAME run_from_c COMMAND run_from_c)
set_tests_properties(run_from_c PROPERTIES PASS_REGULAR_EXPRESSION "^item 2 scores 7\nitem 3 scores 4\n$")

find_program(CXX_COMPILER NAMES c++ clang++)
if(CXX_COMPILER)
  add_test(NAME header_is_cxx COMMAND ${CXX_COMPILER} -x c++ -std=c++11 -pedantic -Werror
                                      -fsyntax-only ${PROJECT_SOURCE_DIR}/include/yoke.h)
else()
  message(STATUS "No C++ compiler: yoke.h will not be tested as C++")
endif()
