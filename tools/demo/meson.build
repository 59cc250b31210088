demo = executable('opdock-demo', 'demo.cpp', dependencies: opdock_dep)
alias_target('demo-parts', demo, plugin_named['codec'], plugin_named['image'], backends)
