# cmake -DSOURCE=FOLDER -P CheckIncludes.cmake fails if an include in FOLDER points the wrong way.

cmake_minimum_required(VERSION 3.22)

# A file may include from its own module and from those before it. So the mirror cannot see Vault.
set(modules base settings secret mirror vault job compare plugin launch
            tools/commands tools/edit tools/check tools/explain tools/site tools/main)
# A library's headers stay within these files.
set(users_of_rapidjson "^base/(json|unicode)\\.cc")
set(users_of_curl "^base/(http/|library_setup)")
set(users_of_CLI "^tools/main\\.cc")
# The plugin and the command are siblings.
set(users_of_plugin "^plugin/")

# Sets `rank` to the place in `modules` of the folder that holds `path`, or to -1.
function(find_rank path)
  set(rank -1 PARENT_SCOPE)
  foreach(module IN LISTS modules)
    if(path MATCHES "^${module}[/.]")
      list(FIND modules ${module} place)
      set(rank ${place} PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE files RELATIVE ${SOURCE} ${SOURCE}/*.cc ${SOURCE}/*.h)
foreach(file IN LISTS files)
  find_rank(${file})
  set(own_rank ${rank})
  if(own_rank EQUAL -1)
    message(SEND_ERROR "${file} is in no module; add its folder to CheckIncludes.cmake")
  endif()
  file(STRINGS ${SOURCE}/${file} includes REGEX "^ *# *include")
  list(TRANSFORM includes REPLACE "^[^<\"]*.([^>\"]*).*" "\\1")
  foreach(header IN LISTS includes)
    find_rank(${header})
    string(REGEX REPLACE "/.*" "" library ${header})
    if(rank GREATER own_rank OR header MATCHES "\\.\\./"
       OR (DEFINED users_of_${library} AND NOT file MATCHES "${users_of_${library}}"))
      message(SEND_ERROR "${file} may not include ${header}")
    endif()
  endforeach()
endforeach()
