#!/bin/sh
# as.sh USER COMMAND... runs a command as that user, freshly logged in to the cluster of start.sh.
set -eu
user=$1 namespaces=/proc/$(cat "$WORK/slurm/pid")/ns
shift
exec nsenter --net="$namespaces/net" --uts="$namespaces/uts" --mount="$namespaces/mnt" --pid="$namespaces/pid_for_children" \
	setpriv --reuid "$user" --regid "$user" --clear-groups \
	env -i --chdir="$PWD" PATH="$PATH" HOME="$WORK/homes/$user" USER="$user" SLURM_CONF="$WORK/slurm/slurm.conf" "$@"
