#!/bin/sh
# node.sh NODE COMMAND... runs a command with that node's name and drivers. PoCL's library is there only if it is registered.
set -eu
[ -n "${INSIDE-}" ] || INSIDE=1 exec unshare --mount --uts "$0" "$@"
unset INSIDE OCL_ICD_VENDORS POCL_CACHE_DIR
node=$1 lib=/usr/lib/$(uname -m)-linux-gnu layer=$WORK/layer
shift
hostname "$node"
mount --bind "$WORK/nodes/$node" /etc/OpenCL/vendors
if [ ! -e /etc/OpenCL/vendors/pocl.icd ]; then
	mkdir -p "$layer"
	mount -t tmpfs none "$layer"
	# In an overlay, a character device with the numbers 0, 0 stands for a deleted file.
	for file in "$lib"/libpocl*; do mknod "$layer/${file##*/}" c 0 0; done
	mount -t overlay none -o "lowerdir=$layer:$lib" "$lib"
fi
exec "$@"
