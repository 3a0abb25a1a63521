cmake_minimum_required(VERSION 3.21)
project(program LANGUAGES C)

find_package(ck_tensor 1.0 REQUIRED)
add_executable(program main.c)
set_target_properties(program PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_link_libraries(program PRIVATE ck_tensor::ck_tensor)
