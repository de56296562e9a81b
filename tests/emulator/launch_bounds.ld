/* __launch_bounds__ needs the no-ops of patchable_function_entry, but not their index. With g++ 12
   the index fails to link when two files instantiate the same kernel. */
SECTIONS { /DISCARD/ : { *(__patchable_function_entries) } } INSERT AFTER .text;
