subdir('cli')
if get_option('tests')
  subdir('bench')
endif
