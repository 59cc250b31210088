subdir('cli')
if get_option('tests')
  subdir('bench')
  subdir('demo')
endif
