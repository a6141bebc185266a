#!/bin/sh
# Starts a command that ends in holder.c's program, and passes on its line.
rm -f held
setsid "$@" >held 2>&1 </dev/null &
while [ ! -s held ]; do sleep 0.05; done
cat held
