cmake_minimum_required(VERSION 3.20)
project(t2_helib LANGUAGES CXX)

find_package(helib REQUIRED)

include(../runner/runner.cmake)
t2_add_runner(runner helib.cpp)
target_link_libraries(runner PRIVATE helib)
