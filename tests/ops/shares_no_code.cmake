# Fails if the OBJECTS of instruction set NAME define a weak function that another set could define
# too. The linker keeps just one copy of those, and could put AVX-512 code on the baseline's path.
execute_process(COMMAND ${NM} --defined-only ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)

# A mangled name spells out the namespaces of its template arguments as well as its own.
string(LENGTH ${NAME} length)
set(own_namespace "3cpu${length}${NAME}")
set(highway_target "3hwy[0-9]+N_[A-Z]")
if(NOT symbols MATCHES ${own_namespace})
  message(FATAL_ERROR "nm found nothing of hyperclr::cpu::${NAME} in ${OBJECTS}")
endif()

string(REGEX MATCHALL " W [^\n]+" shared "${symbols}")
list(FILTER shared EXCLUDE REGEX "${own_namespace}|${highway_target}")
if(shared)
  list(JOIN shared "\n" shared)
  message(FATAL_ERROR "Mark these INLINE, or keep them out of the ${NAME} kernels:\n${shared}")
endif()
