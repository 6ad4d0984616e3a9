# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_hpcx_global_optspecs
    string join \n format= json timeout= threads= h/help V/version
end

function __fish_hpcx_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_hpcx_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_hpcx_using_subcommand
    set -l cmd (__fish_hpcx_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c hpcx -n "__fish_hpcx_needs_command" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_needs_command" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_needs_command" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_needs_command" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_needs_command" -s V -l version -d 'Print version'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "warpsum" -d 'Sum an array, or every 32 items of it'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "radix" -d 'Take digits of numbers, count them, or sort by them'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "reduce-by-key" -d 'Sum, or otherwise reduce, the values of each run of equal keys'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "hash" -d 'Build a hash table from keys and values, and look keys up in it'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "matpow" -d 'Raise a square matrix to a power, by repeated squaring'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "candybox" -d 'Solve TopCoder\'s CandyBox, the worked example of a dynamic program as a matrix power'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "wildcard" -d 'Print the lines that match a shell pattern as a whole'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "buildlog" -d 'Explain a build from the output of configure, make, CMake, Ninja, Meson, pip or Spack'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "joblog" -d 'Say why a job died, from its output and its hosts\' kernel logs'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "srcaddr" -d 'Print the local address that the kernel would use to reach a destination'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "bcast" -d 'Time a broadcast, or send a file to every rank, over MPI or without it'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "collective" -d 'Verify and time an allreduce or another collective, over NCCL, MPI or shared memory'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "fabric" -d 'Test the links between hosts, and name the host or the pair at fault'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "ucx" -d 'List UCX\'s transports, and send verified active messages over them'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "zmq" -d 'See a ZeroMQ link\'s life: round trips, socket events and heartbeats'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "etcd" -d 'Start an etcd cluster, and grow or shrink it without risking its quorum'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "devices" -d 'List the CPU and each GPU, or say why there is none'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "bandwidth" -d 'Measure and verify the bandwidth of each GPU\'s memory and links, and of host memory'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "synctest" -d 'Measure what waiting costs: GPU launches, thread barriers and MPI\'s barrier'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "check" -d 'Give a verdict on this node: its GPUs, memory, links, kernel log, disks and libraries'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "compare" -d 'Compare saved reports: is B slower than A, and which node is the odd one?'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "man" -d 'Write the man pages into a directory'
complete -c hpcx -n "__fish_hpcx_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l column -l tensor -d 'The column of a table, by header or by number from 1, or a tensor by name' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l n -d 'Benchmark seeded data of this size; a list such as 1M,16M sweeps' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l seed -d 'The seed of the benchmark\'s data' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l per-warp -d 'One sum for every 32 items; the last group may be short'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l stats -d 'Print a row for each array of FILE: its type, shape, sum, least and greatest item, the counts of NaNs and of infinities, and the position of the first of those. It runs on the CPU'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand warpsum" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -f -a "digit" -d 'Print the digits of numbers in a base that is a power of two'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -f -a "histogram" -d 'Count the keys for each value of one digit'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -f -a "sort" -d 'Sort keys, or pairs by their keys'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and not __fish_seen_subcommand_from digit histogram sort help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l file -d 'Read the numbers from a file of one column: .npy, .bin or text, also compressed; - is stdin' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -s k -d 'Which digit, from 0 at the least significant [default: all]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l bits -d 'The bits in a digit, from 1 to 16' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from digit" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l column -l tensor -d 'The column of a table, by header or by number from 1, or a tensor by name' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -s k -d 'Which digit, from 0 at the least significant' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l bits -d 'The bits in a digit, from 1 to 16' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l n -d 'Benchmark seeded data of this size; a list such as 1M,16M sweeps' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l seed -d 'The seed of the benchmark\'s data' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l distribution -d 'The benchmark\'s keys; a list sweeps [default: uniform]' -r -f -a "uniform\t''
sorted\t''
reversed\t''
equal\t''
few\t''
zipf\t''
low-entropy\t''
normal\t''
ids\t''
outlier\t''
power-law\t''
weights\t''
lognormal\t''
relu\t''
bursts\t''
edges\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from histogram" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l column -l tensor -d 'The column of a table that holds the keys, by header or by number from 1, or a tensor by name' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l keys -d 'The keys: a column of the table, by header or by number from 1; without a table, a file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l values -d 'The values: a column of the table, by header or by number from 1; without a table, a file as long as the keys\'' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l key-dtype -d 'The type of the keys alone' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l value-dtype -d 'The type of the values alone' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l n -d 'Benchmark seeded data of this size; a list such as 1M,16M sweeps' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l seed -d 'The seed of the benchmark\'s data' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l distribution -d 'The benchmark\'s keys; a list sweeps [default: uniform]' -r -f -a "uniform\t''
sorted\t''
reversed\t''
equal\t''
few\t''
zipf\t''
low-entropy\t''
normal\t''
ids\t''
outlier\t''
power-law\t''
weights\t''
lognormal\t''
relu\t''
bursts\t''
edges\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l descending -d 'Put the greatest key first'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l argsort -d 'Print the position from 0 that each key had, in place of the key'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l rows -d 'Print a text table\'s header and whole rows, unchanged, in the order of the keys'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l bench -d 'Time the work on the input\'s own data, as the benchmark does, and print the report in place of the answer'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l pairs -d 'Benchmark pairs of a key and its position'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from sort" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from help" -f -a "digit" -d 'Print the digits of numbers in a base that is a power of two'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from help" -f -a "histogram" -d 'Count the keys for each value of one digit'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from help" -f -a "sort" -d 'Sort keys, or pairs by their keys'
complete -c hpcx -n "__fish_hpcx_using_subcommand radix; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l op -d 'What to make of each run\'s values; count needs none' -r -f -a "sum\t''
min\t''
max\t''
mean\t''
count\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l keys -d 'The keys: a column of the table, by header or by number from 1; without a table, a file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l values -d 'The values: a column of the table, by header or by number from 1; without a table, a file as long as the keys\'' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l key-dtype -d 'The type of the keys alone' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l value-dtype -d 'The type of the values alone' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l n -d 'Benchmark seeded data of this size; a list such as 1M,16M sweeps' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l seed -d 'The seed of the benchmark\'s data' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l run-length -d 'The mean length of the benchmark\'s runs [default: 512]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l group -d 'Gather equal keys wherever they stand, and print them in key order'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l bench -d 'Time the work on the input\'s own data, as the benchmark does, and print the report in place of the answer'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand reduce-by-key" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l query -d 'The keys to look up, one a line, or as .npy or .bin; - is stdin' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l get -d 'A key to look up, in place of --query; repeat it for more' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l mode -d 'For a repeated key, map keeps the last value and multi all of them, in order. compact takes no values: it numbers the distinct keys from 0, in order of first appearance' -r -f -a "map\t''
multi\t''
compact\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l load -d 'The share of the table\'s slots that keys may fill, from 0.01 to 0.95' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l keys -d 'The keys: a column of the table, by header or by number from 1; without a table, a file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l values -d 'The values: a column of the table, by header or by number from 1; without a table, a file as long as the keys\'' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l key-dtype -d 'The type of the keys alone' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l value-dtype -d 'The type of the values alone' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l n -d 'Benchmark seeded data of this size; a list such as 1M,16M sweeps' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l seed -d 'The seed of the benchmark\'s data' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l distribution -d 'The benchmark\'s keys: distinct and random, `j << 40`, eight copies of each, or all the same' -r -f -a "uniform\t''
strided\t''
repeated\t''
equal\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l text-values -d 'Keep the values as the file spells them, even if they all look like numbers'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l bench -d 'Time the work on the input\'s own data, as the benchmark does, and print the report in place of the answer'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand hash" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l power -d 'The exponent, from 0 to 2^64-1, such as 12 or 1e18 [default in a benchmark: 10000]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l vector -d 'Print the power times this column vector, an item a line' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l row-vector -d 'Print this row vector times the power, an item a line: where a Markov chain takes a distribution' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l tensor -l column -d 'The matrix among those of a .safetensors or .npz file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l dtype -d 'The type of the items. A .bin file needs it; other files are converted to it. f16 and bf16 are only for .bin' -r -f -a "u32\t''
i32\t''
u64\t''
i64\t''
f32\t''
f64\t''
f16\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l delimiter -d 'What separates the cells of a text table: one or more characters, `tab` or `space` [default: inferred]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l n -d 'Benchmark seeded data of this size; a list such as 1M,16M sweeps' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l seed -d 'The seed of the benchmark\'s data' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l stochastic -d 'Check that each row sums to 1, and keep it so, as a Markov chain at a huge power needs'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l header -d 'The first row of a text table names its columns [default: inferred]'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l no-header -d 'The first row of a text table is data'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l no-comments -d 'Read the lines of a text table that start with # as rows'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l skip-missing -d 'Leave out, and count on stderr, the rows whose key or value is empty or a marker such as N/A'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand matpow" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l candies -d 'Candies in each box [default in a benchmark: 100]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l swaps -d 'How many swaps, up to 2^64-1 [default in a benchmark: 10000]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l method -d 'The closed form, a matrix power, or the serial dynamic program (up to 1e10 swaps x boxes x boxes) [default: exact]' -r -f -a "exact\t''
matpow\t''
dp\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -s o -l output -d 'Write the answer to this file, in the format of its extension: .npy, .bin, .npz, .csv, .tsv or .txt' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l boxes -d 'Boxes in the benchmark [default: 50]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l time -d 'Print the read, copy, compute and write times on stderr'
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l bench -d 'Print the wall-clock time of each method on each device, and the speed-up over dp'
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand candybox" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s e -l pattern -d 'A pattern; give several to select the lines that match any' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s f -l file -d 'A file with a pattern on each line; - is stdin' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l string -d 'Test this one string, and print it if it matches' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l include -d 'Search only the files whose names match this pattern' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l exclude -d 'Skip the files whose names match this pattern' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l exclude-dir -d 'With -r, skip the directories whose names match this pattern' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s m -l max-count -d 'Stop reading a file after this many selected lines' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s A -l after-context -d 'Also print this many lines after each selected one' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s B -l before-context -d 'Also print this many lines before each selected one' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s C -l context -d 'Also print this many lines on both sides of each selected one' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l color -d 'When to colour names, numbers and the matched text' -r -f -a "auto\t''
always\t''
never\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l contains -d 'Match anywhere in the line, as if the pattern had a * at each end'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l literal-brackets -d 'Leave only * and ? special, so that [rank0] means itself'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s i -l ignore-case -d 'Take upper and lower case as the same'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s v -l invert-match -d 'Select the lines that do not match'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s r -l recursive -d 'Search the files under each directory'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s c -l count -d 'Print only how many lines each file has selected'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s l -l files-with-matches -d 'Print only the names of the files with a selected line'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s L -l files-without-match -d 'Print only the names of the files with no selected line'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s q -l quiet -d 'Print nothing, and stop at the first selected line'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s n -l line-number -d 'Put its number before each line'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s H -l with-filename -d 'Put its file\'s name before each line [default: with several files]'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l no-filename -d 'Never put a file\'s name before a line'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand wildcard" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand buildlog" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand buildlog" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand buildlog" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand buildlog" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand buildlog" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand joblog" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand joblog" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand joblog" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand joblog" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand joblog" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l mark -d 'Route as for packets with this firewall mark, such as 7 or 0x1f' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l interface -d 'Route as for a socket tied to this interface' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l method -d 'How to ask: a route query, a connected UDP socket, or running `ip route get`' -r -f -a "netlink\t''
socket\t''
ip\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l connect -d 'Open a TCP connection, and print its local address' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -s v -l verbose -d 'Also show interface, gateway, MTU and routing table, and warn about common traps'
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l bench -d 'Time the three methods side by side'
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand srcaddr" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l np -d 'Start this many ranks on this host, without MPI [default: 2, if there is no launcher]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l mpi-lib -d 'The MPI library to load [default: the launcher\'s own]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l root -d 'The rank that sends' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l sizes -d 'Message sizes in bytes, doubling from MIN up to MAX' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l size -d 'One message size in bytes' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l iterations -d 'Timed iterations of each size [default: 1000, or fewer where they are slow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l warmup -d 'Untimed iterations before those [default: 10000, or fewer where they are slow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l file -d 'Send this file from the root to every rank' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l to -d 'Where each rank\'s copy goes; {rank} stands for its number' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l seat -d 'How rank 0 tells a rank that it starts what to do' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l per-iteration -d 'Print a tab-separated row for each iteration, in the classic mpiJava columns'
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l force -d 'Replace a DEST that exists'
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand bcast" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l over -d 'What carries it [default: the first of nccl, mpi and builtin that can]' -r -f -a "mpi\t''
nccl\t''
builtin\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l dtype -d 'The type of the elements; only NCCL takes bf16' -r -f -a "f32\t''
i32\t''
bf16\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l np -d 'Start this many ranks on this host [default: one a GPU, or else 2, if there is no launcher]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l root -d 'The rank that sends a broadcast' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l expect -d 'Exit with status 1 if the best bus bandwidth is lower' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l mpi-lib -d 'The MPI library to load [default: the launcher\'s own]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l nccl-lib -d 'The NCCL library to load [default: the system\'s, or else that of the active Python\'s PyTorch]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l stall -d 'Over NCCL or MPI, give up after this long without progress, and name the ranks that did not arrive' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l sizes -d 'Message sizes in bytes, doubling from MIN up to MAX' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l size -d 'One message size in bytes' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l iterations -d 'Timed iterations of each size [default: 1000, or fewer where they are slow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l warmup -d 'Untimed iterations before those [default: 10000, or fewer where they are slow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l rendezvous -d 'Meet here, where rank 0 listens; with a list of several hosts, any one of them will do' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l rank -d 'This process\'s rank, from 0 [default: the launcher\'s]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l ranks -d 'How many ranks meet [default: the launcher\'s]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l seat -d 'How a rank that hpcx has started is told its place' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand collective" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l over -d 'What carries the data' -r -f -a "tcp\t'Needs nothing installed'
ucx\t'Each network device is a rail'
nccl\t'Each GPU is a rail'"
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l interface -d 'The network: a device such as ib0, or a subnet. Each of a list is a rail [default: the one the ranks met on]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l expect -d 'Fail if links give less than this, even if all do' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l threshold -d 'Blame what is slower than the typical link by more than this' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l seed -d 'Decides who pairs with whom' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l duration -d 'How long data flows in each direction of a pair; rails share it' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l streams -d 'TCP connections side by side [default: one for every two CPUs, up to 8]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l wait -d 'How long to wait for ranks to start, before going on without them' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l ucx-lib -d 'The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l nccl-lib -d 'The NCCL library to load [default: the system\'s, or else that of the active Python\'s PyTorch]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l rendezvous -d 'Meet here, where rank 0 listens; with a list of several hosts, any one of them will do' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l rank -d 'This process\'s rank, from 0 [default: the launcher\'s]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l ranks -d 'How many ranks meet [default: the launcher\'s]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l all -d 'Test every pair, even of more than 64 hosts'
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l nccl-worker -d 'What a rank starts, to call NCCL for it'
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand fabric" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -l ucx-lib -d 'The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -f -a "info" -d 'Show the version, each transport and device with its limits, and whether CUDA is supported'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -f -a "hello" -d 'Send one active message over UCT, and verify it'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -f -a "ping" -d 'Sweep the latency and bandwidth of active messages'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -f -a "worker" -d 'What the other subcommands start, to call UCX for them'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and not __fish_seen_subcommand_from info hello ping worker help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -s t -l transport -d 'A transport, such as posix, tcp or rc_mlx5' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -s d -l net-device -d 'A device, such as memory, lo or mlx5_0:1' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -l ucx-lib -d 'The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from info" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l message -d 'The text to send' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l size -d 'Send this many seeded bytes in place of a text' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -s t -l transport -d 'A transport, such as posix, tcp or rc_mlx5' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -s d -l net-device -d 'A device, such as memory, lo or mlx5_0:1' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l mode -d 'How each message is handed to UCX [default: the first that it fits]' -r -f -a "short\t''
bcopy\t''
zcopy\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l connection -d 'Connect to the other end\'s endpoint or to its interface [default: ep, where the transport can]' -r -f -a "ep\t''
iface\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l listen -d 'Wait here for another host, which chooses what is sent; port 0 takes a free one' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l connect -d 'Join a host that listens [default transport: tcp]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l ucx-lib -d 'The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from hello" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l sizes -d 'Message sizes in bytes, doubling from MIN up to MAX [default: from 8 to the transport\'s limit]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l size -d 'One message size in bytes' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l iterations -d 'Timed round trips of each size, and streamed messages [default: as many as fit 0.1 s]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -s t -l transport -d 'A transport, such as posix, tcp or rc_mlx5' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -s d -l net-device -d 'A device, such as memory, lo or mlx5_0:1' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l mode -d 'How each message is handed to UCX [default: the first that it fits]' -r -f -a "short\t''
bcopy\t''
zcopy\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l connection -d 'Connect to the other end\'s endpoint or to its interface [default: ep, where the transport can]' -r -f -a "ep\t''
iface\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l listen -d 'Wait here for another host, which chooses what is sent; port 0 takes a free one' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l connect -d 'Join a host that listens [default transport: tcp]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l ucx-lib -d 'The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from ping" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from worker" -l ucx-lib -d 'The libucp.so.0 to load, or its folder [default: from LD_LIBRARY_PATH, or beside ucx_info]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from worker" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from worker" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from worker" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from worker" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from worker" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from help" -f -a "info" -d 'Show the version, each transport and device with its limits, and whether CUDA is supported'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from help" -f -a "hello" -d 'Send one active message over UCT, and verify it'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from help" -f -a "ping" -d 'Sweep the latency and bandwidth of active messages'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from help" -f -a "worker" -d 'What the other subcommands start, to call UCX for them'
complete -c hpcx -n "__fish_hpcx_using_subcommand ucx; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -f -a "serve" -d 'Bind a REP socket and echo every message'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -f -a "ping" -d 'Time round trips to a server, and check each reply'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -f -a "monitor" -d 'Print every event of a socket as it happens'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -f -a "heartbeat" -d 'Say when each peer is alive, dead and back'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and not __fish_seen_subcommand_from serve ping monitor heartbeat help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from serve" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from serve" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from serve" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from serve" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from serve" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l count -d 'How many requests to send' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l size -d 'The size of a request, up to 64M' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l interval -d 'The time from one request to the next; 0 sends each as soon as the last is answered' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l lost-after -d 'Count a request as lost after this long [default: 2s, and 1s more for each 8 MiB]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l any-reply -d 'Accept any reply, for a server that does not echo'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from ping" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l bind -d 'Listen at this endpoint' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l connect -d 'Connect to this endpoint' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l type -d 'The socket\'s type [default: router to bind, dealer to connect]' -r -f -a "dealer\t''
router\t''
req\t''
rep\t''
pub\t''
sub\t''
xpub\t''
xsub\t''
push\t''
pull\t''
pair\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l duration -d 'End after this long [default: run until interrupted]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l cycle -d 'Step through bind or connect, its undoing, its redoing and close, to show the events of each'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from monitor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l bind -d 'Listen at this endpoint' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l connect -d 'Connect to this endpoint' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l type -d 'The socket\'s type [default: router to bind, dealer to connect]' -r -f -a "dealer\t''
router\t''
req\t''
rep\t''
pub\t''
sub\t''
xpub\t''
xsub\t''
push\t''
pull\t''
pair\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l duration -d 'End after this long [default: run until interrupted]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l interval -d 'The time from one ping to the next' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l dead-after -d 'Call a peer dead when a ping has had no answer for this long' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from heartbeat" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from help" -f -a "serve" -d 'Bind a REP socket and echo every message'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from help" -f -a "ping" -d 'Time round trips to a server, and check each reply'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from help" -f -a "monitor" -d 'Print every event of a socket as it happens'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from help" -f -a "heartbeat" -d 'Say when each peer is alive, dead and back'
complete -c hpcx -n "__fish_hpcx_using_subcommand zmq; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l credentials -d 'A file with NAME:PASSWORD, if etcd\'s user accounts are on [default: ETCDCTL_USER and ETCDCTL_PASSWORD]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l cacert -d 'Use TLS, and trust the authority in this PEM file' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l cert -d 'This side\'s certificate; a member uses it for clients and peers alike' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l key -d 'The certificate\'s private key' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -f -a "bootstrap" -d 'Start the first member of a new cluster'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -f -a "join" -d 'Add this host to a cluster: as a learner first, and as a voter once it has caught up'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -f -a "members" -d 'Show each member\'s name, id, role, URLs and health'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -f -a "leave" -d 'Remove a member'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and not __fish_seen_subcommand_from bootstrap join members leave help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l name -d 'The member\'s name [default: its address]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l client-port -d 'The port for clients' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l peer-port -d 'The port for the other members' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l listen -d 'Listen on these addresses, such as 0.0.0.0 [default: the member\'s address only]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l data-dir -d 'Where the member keeps its data; never deleted [default: NAME.etcd]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l log -d 'Append etcd\'s output to this file [default: etcd.log in the data directory]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l etcd -d 'The etcd program' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l credentials -d 'A file with NAME:PASSWORD, if etcd\'s user accounts are on [default: ETCDCTL_USER and ETCDCTL_PASSWORD]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l cacert -d 'Use TLS, and trust the authority in this PEM file' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l cert -d 'This side\'s certificate; a member uses it for clients and peers alike' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l key -d 'The certificate\'s private key' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l detach -d 'Return once the member is healthy, and leave it running'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l dry-run -d 'Print the etcd command, quoted for a shell, and change nothing'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from bootstrap" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l local -d 'This host\'s address [default: what `hpcx srcaddr REMOTE` prints]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l name -d 'The member\'s name [default: its address]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l client-port -d 'The port for clients' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l peer-port -d 'The port for the other members' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l listen -d 'Listen on these addresses, such as 0.0.0.0 [default: the member\'s address only]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l data-dir -d 'Where the member keeps its data; never deleted [default: NAME.etcd]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l log -d 'Append etcd\'s output to this file [default: etcd.log in the data directory]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l etcd -d 'The etcd program' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l credentials -d 'A file with NAME:PASSWORD, if etcd\'s user accounts are on [default: ETCDCTL_USER and ETCDCTL_PASSWORD]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l cacert -d 'Use TLS, and trust the authority in this PEM file' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l cert -d 'This side\'s certificate; a member uses it for clients and peers alike' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l key -d 'The certificate\'s private key' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l detach -d 'Return once the member is healthy, and leave it running'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l dry-run -d 'Print the etcd command, quoted for a shell, and change nothing'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from join" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l credentials -d 'A file with NAME:PASSWORD, if etcd\'s user accounts are on [default: ETCDCTL_USER and ETCDCTL_PASSWORD]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l cacert -d 'Use TLS, and trust the authority in this PEM file' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l cert -d 'This side\'s certificate; a member uses it for clients and peers alike' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l key -d 'The certificate\'s private key' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from members" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l name -d 'The member\'s name, or its id' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l credentials -d 'A file with NAME:PASSWORD, if etcd\'s user accounts are on [default: ETCDCTL_USER and ETCDCTL_PASSWORD]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l cacert -d 'Use TLS, and trust the authority in this PEM file' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l cert -d 'This side\'s certificate; a member uses it for clients and peers alike' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l key -d 'The certificate\'s private key' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from leave" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from help" -f -a "bootstrap" -d 'Start the first member of a new cluster'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from help" -f -a "join" -d 'Add this host to a cluster: as a learner first, and as a voter once it has caught up'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from help" -f -a "members" -d 'Show each member\'s name, id, role, URLs and health'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from help" -f -a "leave" -d 'Remove a member'
complete -c hpcx -n "__fish_hpcx_using_subcommand etcd; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand devices" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand devices" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand devices" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand devices" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand devices" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand devices" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l sizes -d 'Buffer sizes in bytes, doubling from MIN up to MAX [default: 1G, or less if that does not fit]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l only -d 'Measure only these paths' -r -f -a "device\t''
link\t''
peer\t''
host\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l trials -d 'Take exactly this many samples [default: until the spread settles, or for a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand bandwidth" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l trials -d 'Take exactly this many samples [default: 10000, or what fits in half a second]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l mpi-lib -d 'The MPI library to load [default: the launcher\'s own]' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand synctest" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l expect-gpus -d 'Fail if the node has fewer GPUs; those hidden from this process count' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l burn -d 'Also hold each GPU at its power limit for this long, with verified work, and watch the clocks' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l baseline -d 'Take expectations from a good node\'s saved `check --json`' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l state -d 'Keep error counters in this file, and judge their rise since the last run' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l since -d 'A fault in the kernel\'s log fails for this long, and then warns' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l kernel-log -d 'Judge all of this saved kmsg, dmesg or syslog in place of the node\'s log' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l mounts -d 'Folders that must be writable and not full, besides /dev/shm and the temporary one' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l spare-ports -d 'Leave out these RDMA adapters or ports, such as mlx5_2 or mlx5_3/1' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l only -d 'Run only these probes; gpu, primitives, host and passive are groups' -r -f -a "gpu\t''
primitives\t''
host\t''
passive\t''
driver\t''
nvml\t''
gpu-count\t''
processes\t''
open\t''
memory\t''
deep-memory\t''
cores\t''
warpsum\t''
radix\t''
reduce-by-key\t''
hash\t''
matpow\t''
device-bandwidth\t''
matrix\t''
tensor\t''
pcie-bandwidth\t''
launch-latency\t''
burn\t''
peer-copy\t''
ecc\t''
sram\t''
remapped-rows\t''
recovery\t''
throttle\t''
power-limit\t''
pcie-width\t''
pcie-errors\t''
nvlink\t''
nvlink-errors\t''
fabric-manager\t''
kernel-log\t''
host-bandwidth\t''
infiniband\t''
disks\t''
locked-memory\t''
hostname\t''
mpi\t''
ucx\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l skip -d 'Leave out these probes or groups' -r -f -a "gpu\t''
primitives\t''
host\t''
passive\t''
driver\t''
nvml\t''
gpu-count\t''
processes\t''
open\t''
memory\t''
deep-memory\t''
cores\t''
warpsum\t''
radix\t''
reduce-by-key\t''
hash\t''
matpow\t''
device-bandwidth\t''
matrix\t''
tensor\t''
pcie-bandwidth\t''
launch-latency\t''
burn\t''
peer-copy\t''
ecc\t''
sram\t''
remapped-rows\t''
recovery\t''
throttle\t''
power-limit\t''
pcie-width\t''
pcie-errors\t''
nvlink\t''
nvlink-errors\t''
fabric-manager\t''
kernel-log\t''
host-bandwidth\t''
infiniband\t''
disks\t''
locked-memory\t''
hostname\t''
mpi\t''
ucx\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l probe-timeout -d 'Fail a probe that makes no progress for this long' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l sysroot -d 'Read sys, proc and dev below this folder' -r -F
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l device -d 'Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l deep -d 'Also test 90% of each GPU\'s free memory'
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l brief -d 'Print one line: the first fault, or else the first warning'
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l nagios -d 'Exit as Nagios expects (0 ok, 1 warning, 2 critical, 3 unknown), with one line for a table'
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l worker -d 'Run the probes that another hpcx sends'
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l threshold -d 'Times that differ by no more than this are the same' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l expect -d 'These hosts should each have a report, and stand out if they do not, as in \'n[001-128]\'' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l plot -d 'Also draw the figures into this SVG file' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand compare" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c hpcx -n "__fish_hpcx_using_subcommand completions" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand completions" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand completions" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand completions" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand completions" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand man" -l format -d 'How to print the answer' -r -f -a "table\t''
json\t''
csv\t''
prometheus\t''"
complete -c hpcx -n "__fish_hpcx_using_subcommand man" -l timeout -d 'End the whole command with status 124 after this long, such as 500ms or 2s' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand man" -l threads -d 'CPU threads to use [default: as many as the affinity and cgroup allow]' -r
complete -c hpcx -n "__fish_hpcx_using_subcommand man" -l json -d 'Short for --format json'
complete -c hpcx -n "__fish_hpcx_using_subcommand man" -s h -l help -d 'Print help'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "warpsum" -d 'Sum an array, or every 32 items of it'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "radix" -d 'Take digits of numbers, count them, or sort by them'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "reduce-by-key" -d 'Sum, or otherwise reduce, the values of each run of equal keys'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "hash" -d 'Build a hash table from keys and values, and look keys up in it'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "matpow" -d 'Raise a square matrix to a power, by repeated squaring'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "candybox" -d 'Solve TopCoder\'s CandyBox, the worked example of a dynamic program as a matrix power'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "wildcard" -d 'Print the lines that match a shell pattern as a whole'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "buildlog" -d 'Explain a build from the output of configure, make, CMake, Ninja, Meson, pip or Spack'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "joblog" -d 'Say why a job died, from its output and its hosts\' kernel logs'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "srcaddr" -d 'Print the local address that the kernel would use to reach a destination'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "bcast" -d 'Time a broadcast, or send a file to every rank, over MPI or without it'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "collective" -d 'Verify and time an allreduce or another collective, over NCCL, MPI or shared memory'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "fabric" -d 'Test the links between hosts, and name the host or the pair at fault'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "ucx" -d 'List UCX\'s transports, and send verified active messages over them'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "zmq" -d 'See a ZeroMQ link\'s life: round trips, socket events and heartbeats'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "etcd" -d 'Start an etcd cluster, and grow or shrink it without risking its quorum'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "devices" -d 'List the CPU and each GPU, or say why there is none'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "bandwidth" -d 'Measure and verify the bandwidth of each GPU\'s memory and links, and of host memory'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "synctest" -d 'Measure what waiting costs: GPU launches, thread barriers and MPI\'s barrier'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "check" -d 'Give a verdict on this node: its GPUs, memory, links, kernel log, disks and libraries'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "compare" -d 'Compare saved reports: is B slower than A, and which node is the odd one?'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "man" -d 'Write the man pages into a directory'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and not __fish_seen_subcommand_from warpsum radix reduce-by-key hash matpow candybox wildcard buildlog joblog srcaddr bcast collective fabric ucx zmq etcd devices bandwidth synctest check compare completions man help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from radix" -f -a "digit" -d 'Print the digits of numbers in a base that is a power of two'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from radix" -f -a "histogram" -d 'Count the keys for each value of one digit'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from radix" -f -a "sort" -d 'Sort keys, or pairs by their keys'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from ucx" -f -a "info" -d 'Show the version, each transport and device with its limits, and whether CUDA is supported'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from ucx" -f -a "hello" -d 'Send one active message over UCT, and verify it'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from ucx" -f -a "ping" -d 'Sweep the latency and bandwidth of active messages'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from ucx" -f -a "worker" -d 'What the other subcommands start, to call UCX for them'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from zmq" -f -a "serve" -d 'Bind a REP socket and echo every message'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from zmq" -f -a "ping" -d 'Time round trips to a server, and check each reply'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from zmq" -f -a "monitor" -d 'Print every event of a socket as it happens'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from zmq" -f -a "heartbeat" -d 'Say when each peer is alive, dead and back'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from etcd" -f -a "bootstrap" -d 'Start the first member of a new cluster'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from etcd" -f -a "join" -d 'Add this host to a cluster: as a learner first, and as a voter once it has caught up'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from etcd" -f -a "members" -d 'Show each member\'s name, id, role, URLs and health'
complete -c hpcx -n "__fish_hpcx_using_subcommand help; and __fish_seen_subcommand_from etcd" -f -a "leave" -d 'Remove a member'
