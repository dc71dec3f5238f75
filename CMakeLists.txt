cmake_minimum_required(VERSION 3.20)
project(t2 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers)

find_package(BISON 3.6 REQUIRED)
find_package(FLEX REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(NUMERIC REQUIRED IMPORTED_TARGET gmpxx libxxhash)

add_subdirectory(compiler)

# `plain` needs no library, so it ships built. The other backends are built on first use.
include(backends/runner/runner.cmake)
t2_add_runner(t2-plain backends/plain/plain.cpp)
# It is never timed, and this way it builds faster.
target_compile_options(t2-plain PRIVATE -O1)

install(TARGETS t2c t2-plain DESTINATION ${SKBUILD_SCRIPTS_DIR})
