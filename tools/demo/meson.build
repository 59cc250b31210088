executable('opdock-demo', 'demo.cpp', dependencies: opdock_dep)
