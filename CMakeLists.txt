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

set(GENERATED ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})
bison_target(parser compiler/frontend/t2dsl/parser.y ${GENERATED}/parser.cpp DEFINES_FILE ${GENERATED}/parser.hpp)
flex_target(lexer compiler/frontend/t2dsl/lexer.l ${GENERATED}/lexer.cpp)
add_flex_bison_dependency(lexer parser)

file(GLOB LANGUAGE_SOURCES CONFIGURE_DEPENDS compiler/frontend/t2dsl/*.cpp)
add_library(t2dsl STATIC ${LANGUAGE_SOURCES} ${BISON_parser_OUTPUTS} ${FLEX_lexer_OUTPUTS})
target_include_directories(t2dsl PUBLIC ${CMAKE_SOURCE_DIR})
target_include_directories(t2dsl SYSTEM PRIVATE ${GENERATED})
target_link_libraries(t2dsl PUBLIC fmt::fmt)

file(GLOB_RECURSE COMPILER_SOURCES CONFIGURE_DEPENDS compiler/*.cpp)
list(REMOVE_ITEM COMPILER_SOURCES ${LANGUAGE_SOURCES})
add_executable(t2c ${COMPILER_SOURCES})
target_link_libraries(t2c PRIVATE t2dsl CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::NUMERIC Threads::Threads)

# `plain` needs no library, so it ships built. The other backends are built on first use.
include(backends/runner/runner.cmake)
t2_add_runner(t2-plain backends/plain/plain.cpp)

install(TARGETS t2c t2-plain DESTINATION ${SKBUILD_SCRIPTS_DIR})
