#!/bin/sh
# Starts a real Slurm on a loopback, accounts and mounts of its own, and waits for its nodes. It ends when $WORK is deleted.
#
# Each folder in $WORK/nodes is a node, and stands in for /etc/OpenCL/vendors there. One named gpu* has two GPUs to give out.
# The node off1 is configured and never starts. alice and bob each have a closed home, which all nodes share, and $WORK/apps
# is read-only on all.
set -eu
PATH=$PATH:/usr/sbin
dir=$WORK/slurm
export SLURM_CONF="$dir/slurm.conf"
nodes=$(ls "$WORK/nodes")

if [ "${1-}" != inside ]; then
	mkdir -p "$dir" "$WORK/apps"
	chmod a+x "$WORK/.." && chmod 755 "$WORK"
	setsid unshare --net --uts --ipc --pid --fork --mount-proc --kill-child sh "$0" inside >"$dir/start.log" 2>&1 </dev/null &
	echo $! >"$dir/pid"
	for _ in $(seq 600); do
		[ ! -e "$dir/ready" ] || exit 0
		kill -0 $! || break
		sleep 0.2
	done
	tail "$dir"/*.log
	exit 1
fi

hostname login
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With only 127.0.0.1, getaddrinfo finds no address in use.
cp /etc/passwd /etc/group "$dir"
echo 127.0.0.1 localhost login $nodes >"$dir/hosts"
id=4001
for user in alice bob; do
	echo "$user:x:$id:$id::$WORK/homes/$user:/bin/sh" >>"$dir/passwd"
	echo "$user:x:$id:" >>"$dir/group"
	install -d -m 700 -o $id -g $id "$WORK/homes/$user"
	id=$((id + 1))
done
for file in passwd group hosts; do mount --bind "$dir/$file" /etc/$file; done
mount --bind -o ro "$WORK/apps" "$WORK/apps"
mount -t tmpfs none /etc/OpenCL/vendors

cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=login(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmctldPidFile=$dir/slurmctld.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdSpoolDir=$dir/%n
SlurmdPidFile=$dir/%n.pid
SlurmdLogFile=$dir/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
KillOnBadExit=1
MessageTimeout=60
GresTypes=gpu
NodeName=off1 NodeAddr=127.0.0.1 Port=17000 State=DOWN
END
port=17001
for node in $nodes; do
	gres=
	case $node in gpu*)
		gres=Gres=gpu:2
		for device in null zero; do echo "NodeName=$node Name=gpu File=/dev/$device"; done >>"$dir/gres.conf"
		;;
	esac
	echo "NodeName=$node NodeAddr=127.0.0.1 Port=$port CPUs=2 $gres" >>"$SLURM_CONF"
	port=$((port + 1))
done
echo "PartitionName=lab Nodes=ALL Default=YES" >>"$SLURM_CONF"

mungekey --keyfile="$dir/munge.key"
munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" --pid-file="$dir/munge.pid" --log-file="$dir/munge.log" --seed-file="$dir/munge.seed"
slurmctld
for node in $nodes; do
	"$(dirname "$0")/node.sh" "$node" slurmd -N "$node"
done
until [ "$(sinfo --noheader --Node --responding --states=idle --format=%N)" = "$nodes" ]; do
	[ -d "$dir" ]
	sleep 0.2
done
touch "$dir/ready"
# All else in the namespace dies with this shell.
for _ in $(seq 1800); do
	[ -d "$dir" ]
	sleep 1
done
