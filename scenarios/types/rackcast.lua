---@meta
-- rackcast's Lua API, for the Lua language server. docs/scenarios.md is the manual.

---@alias Quantity number|string in base units, or with its unit: "4MiB", "2ms"
---@alias Request integer completes once; it needs no freeing
---@alias Precision "fp64"|"fp32"|"tf32"|"fp16"|"bf16"|"fp8"|"fp4"
---@alias Memory "gpu"|"host"
---@alias Dimension "number"|"count"|"fraction"|"ratio"|"size"|"time"|"rate"|"frequency"|"flops"|"power"|"energy"
---@alias Figures table<string, any> a part's name and figures, as `rackcast list figures` has them

---@class Fit how `rackcast calibrate` may move a constant
---@field min Quantity? the parameter's own unless given
---@field max Quantity? the parameter's own unless given; one of the two is needed
---@field width number? of the prior round its default, in the logarithm; 0.5 unless given

---@class Parameter
---@field [1] any its default, nil, or a function of the parameters with plain defaults that returns either
---@field [2] string? its help
---@field type (Dimension|"text"|"flag"|"shape"|"file")?
---@field choices string[]?
---@field min Quantity?
---@field max Quantity?
---@field fit Fit? lets measured runs move it
---@field names_software boolean? whether fitted constants hold only for the value that they were fitted with
---@field label_beside string? a column of measured runs, beside which a cell that is none of the choices is a label

---@class Doubt the 90 % interval of a time t runs from t / e^faster to t e^slower
---@field faster number above 0, and at most 5
---@field slower number above 0, and at most 5

---@class Service two of a scenario's metrics; a distribution stands for its mean
---@field latency string a time
---@field throughput string

---@class Scenario
---@field run fun(rank: Rank, p: table, shared: any) the program of each rank
---@field params table<string, Parameter>?
---@field summary string?
---@field platform string? to use unless platform= is given
---@field suggest (table|fun(p: table): table)? values for the platform's parameters
---@field ranks (fun(p: table, room: integer): integer)? how many of the ranks that there is room for the job takes
---@field layouts (fun(p: table, cluster: Cluster, room: integer?): table[]?)? parameters for a search to try
---@field fitted boolean? whether its kernels' speeds were fitted to measured runs
---@field measured table<string, string>? columns of measured seconds, and the metric that predicts each
---@field doubts table<string, Doubt>? how far each of these time metrics, or its mean, can be trusted
---@field service Service? it is judged by latency and throughput under a load, and not by the time of its run
---@field setup (fun(p: table, cluster: Cluster): any)? runs once before the ranks, and returns `shared`
---@field replica (fun(id: integer, p: table, shared: any): integer)? the copy of the program that a rank is in
---@field lockstep (fun(p: table, shared: any): integer)? ranks in a row that do the same at the same time
---@field report (fun(result: Result, p: table, shared: any))?

---@class Work
---@field flops number?
---@field bytes Quantity?
---@field time Quantity? added to what the flops and bytes take
---@field efficiency Quantity? its share of a well-tuned kernel's speed

---@class CpuWork: Work
---@field cores integer?

---@class Kernel: Work
---@field precision Precision?
---@field count integer? that many in a row
---@field power Quantity? 1 at the GPU's busy power, 0 at idle
---@field host Quantity? that the framework adds to each launch

---@class Attention
---@field flops number of its products
---@field scores number that its softmax takes
---@field precision Precision?
---@field efficiency Quantity?
---@field backward boolean?
---@field mma_sync boolean? whether it was written for Ampere's tensor instructions

---@class Gemm
---@field m number
---@field n number
---@field k number
---@field batch number?
---@field precision Precision?
---@field efficiency Quantity?
---@field count integer?
---@field power Quantity?
---@field host Quantity?

---@class Sequence kernels and products that are queued as one operation
---@field time fun(self: Sequence): number, number alone on the GPU, and to launch them on the host

---@class CopyOptions
---@field pageable boolean?
---@field peer integer? a rank
---@field staged boolean?

---@class MessageOptions
---@field buffer Memory?
---@field remote_buffer Memory?
---@field transfer ("auto"|"direct"|"staged")?
---@field chunk Quantity? of a staged transfer
---@field via string? a fabric's name
---@field nic integer?
---@field tag integer?
---@field value number? handed to the receiver
---@field service_level integer? from 0; each has buffers of its own
---@field datagram boolean? a lossy network does not send it again, and its receive then gets 0 bytes
---@field local_completion boolean? a put completes when it has left
---@field blocks integer?
---@field engine ("pio"|"dma"|"chained"|"block-stride")?
---@field filter ("none"|"sender"|"receiver")? whose card processes the message
---@field filter_node integer? or the node by way of whose card it goes, in a direct network
---@field output Quantity? the size after the filter; unchanged unless given
---@field scanned Quantity? what the sender's filter reads, where the size is what it keeps

---@class Neighbour: MessageOptions
---@field peer integer?
---@field to integer?
---@field from integer?
---@field size Quantity?
---@field from_tag integer?
---@field dimension integer?
---@field step integer?

---@class DiskOptions
---@field node integer?
---@field disk integer?
---@field via string?

---What an algorithm of your own is given. Positions, nodes and places count from 0.
---@class Schedule
---@field op string
---@field size integer of the group
---@field root integer a position
---@field nodes integer[][] the positions on each node
---@field domains integer[][] the positions in each NVLink domain
---@field node_of fun(self: Schedule, position: integer): integer among the group's nodes
---@field place_of fun(self: Schedule, position: integer): integer among the group's members on its node
---@field step fun(self: Schedule) begins the next step
---@field send fun(self: Schedule, from: integer, to: integer, share: number?) only a barrier's has no share

---@alias LayOut fun(schedule: Schedule)

---@class Algorithm
---@field name string? for reports
---@field all_reduce LayOut?
---@field all_gather LayOut?
---@field reduce_scatter LayOut?
---@field broadcast LayOut?
---@field reduce LayOut?
---@field gather LayOut?
---@field scatter LayOut?
---@field all_to_all LayOut?
---@field barrier LayOut?

---@class CollectiveOptions
---@field algorithm (string|Algorithm|LayOut)? a built-in one's name, a path that the user gave, or one of your own
---@field protocol ("auto"|"ll"|"ll128"|"simple")?
---@field root integer? a position
---@field buffer Memory?
---@field via string?
---@field count integer? that many in a row

---@alias Collective fun(self: Group, size: Quantity, options: CollectiveOptions?)
---@alias StartedCollective fun(self: Group, size: Quantity, options: CollectiveOptions?): Request
---@alias QueuedCollective fun(self: Stream, group: Group, size: Quantity, options: CollectiveOptions?): Request

---What a rank does on its default stream, and any other stream too.
---@class Queue
---@field kernel fun(self: Queue, work: Kernel|Quantity): Request
---@field gemm fun(self: Queue, product: Gemm): Request
---@field kernels fun(self: Queue, sequence: Sequence): Request
---@field copy fun(self: Queue, direction: "h2d"|"d2h"|"d2d"|"peer", size: Quantity, options: CopyOptions?): Request
---@field after fun(self: Queue, ...: Request): Request holds the stream back until they have completed
---@field event fun(self: Queue): Request for all that is queued so far
---@field phase fun(self: Queue, name: string?) time counts towards it until the next
---@field send fun(self: Queue, peer: integer, size: Quantity, options: MessageOptions?): Request?
---@field recv fun(self: Queue, peer: integer|"any", size: Quantity?, options: MessageOptions?): integer, number, number
---@field put fun(self: Queue, peer: integer, size: Quantity, options: MessageOptions?): Request?
---@field get fun(self: Queue, peer: integer, size: Quantity, options: MessageOptions?): Request?
---@field await_put fun(self: Queue, peer: integer|"any", options: MessageOptions?): Request?
---@field exchange fun(self: Queue, list: (integer|Neighbour)[], size: Quantity?, options: MessageOptions?): Request?

---@class Stream: Queue
---@field wait fun(self: Stream) holds the host until the stream is empty
---@field all_reduce QueuedCollective
---@field all_gather QueuedCollective
---@field reduce_scatter QueuedCollective
---@field broadcast QueuedCollective
---@field reduce QueuedCollective
---@field gather QueuedCollective
---@field scatter QueuedCollective
---@field sendrecv QueuedCollective
---@field all_to_all fun(self: Stream, group: Group, size: Quantity|Quantity[], options: CollectiveOptions?): Request
---@field barrier fun(self: Stream, group: Group, options: CollectiveOptions?): Request

---@class Rank: Queue
---@field id integer from 0
---@field node integer
---@field world Group
---@field gpu Figures|false
---@field stream fun(self: Rank): Stream a new one
---@field default_stream fun(self: Rank): Stream
---@field synchronize fun(self: Rank) until all its streams are empty
---@field compute fun(self: Rank, work: CpuWork|Quantity)
---@field now fun(self: Rank): number
---@field sleep fun(self: Rank, time: Quantity)
---@field sleep_until fun(self: Rank, time: Quantity)
---@field wait fun(self: Rank, ...: Request|Request[]) until all have completed
---@field wait_any fun(self: Rank, ...: Request|Request[]): integer the position of one that has
---@field is_done fun(self: Rank, request: Request): boolean
---@field spawn fun(self: Rank, program: function, ...): Request another thread of this rank
---@field signal fun(self: Rank): Request completes when any rank raises it
---@field raise fun(self: Rank, signal: Request)
---@field alarm fun(self: Rank, time: Quantity): Request
---@field allocate fun(self: Rank, size: Quantity, purpose: string?) GPU memory
---@field free fun(self: Rank, size: Quantity)
---@field kernel_time fun(self: Rank, work: Kernel): number
---@field gemm_time fun(self: Rank, product: Gemm): number
---@field attention_time fun(self: Rank, attention: Attention): number
---@field sequence fun(self: Rank, list: (Kernel|Gemm)[]): Sequence
---@field isend fun(self: Rank, peer: integer, size: Quantity, options: MessageOptions?): Request
---@field irecv fun(self: Rank, peer: integer|"any", size: Quantity?, options: MessageOptions?): Request
---@field iput fun(self: Rank, peer: integer, size: Quantity, options: MessageOptions?): Request
---@field iget fun(self: Rank, peer: integer, size: Quantity, options: MessageOptions?): Request
---@field iawait_put fun(self: Rank, peer: integer|"any", options: MessageOptions?): Request
---@field iexchange fun(self: Rank, list: (integer|Neighbour)[], size: Quantity?, options: MessageOptions?): Request
---@field write fun(self: Rank, size: Quantity, options: DiskOptions?)
---@field read fun(self: Rank, size: Quantity, options: DiskOptions?)
---@field iwrite fun(self: Rank, size: Quantity, options: DiskOptions?): Request
---@field iread fun(self: Rank, size: Quantity, options: DiskOptions?): Request
---@field source fun(self: Rank, options: SourceOptions): Source open-loop traffic
---@field random fun(self: Rank, name: string): Random
---@field sample fun(self: Rank, name: string, value: number, type: Dimension?, weight: number?) of a distribution
---@field count fun(self: Rank, name: string, amount: number?, type: Dimension?) adds to a sum over all ranks

---@class SourceOptions
---@field size Quantity?
---@field interval Quantity between two messages, in the mean
---@field spacing Quantity? the least time between two as they enter the network
---@field in_hand integer? messages that may be waiting to leave at once
---@field to integer? a rank
---@field share Quantity? of the messages that go there; the rest go to any rank
---@field metric string? the distribution that gets their latencies
---@field start Quantity? of the measurement
---@field stop Quantity

---@class Source
---@field arrivals fun(self: Source): integer between its start and its stop

---@class Group
---@field size integer
---@field position fun(self: Group): integer the caller's, from 0
---@field member fun(self: Group, position: integer): integer
---@field contains fun(self: Group, id: integer): boolean
---@field slice fun(self: Group, first: integer, count: integer, stride: integer?): Group
---@field split fun(self: Group, count: integer, stride: integer?): Group the caller's part
---@field pick fun(self: Group, positions: integer[]): Group
---@field on_node fun(self: Group): Group
---@field duplicate fun(self: Group, name: string): Group the same ranks on another communicator
---@field estimate fun(self: Group, op: string, size: Quantity, options: CollectiveOptions?): number its time, idle
---@field cartesian fun(self: Group, sides: integer|integer[], options: GridOptions?): Grid
---@field all_reduce Collective
---@field all_gather Collective
---@field reduce_scatter Collective
---@field broadcast Collective
---@field reduce Collective
---@field gather Collective
---@field scatter Collective
---@field sendrecv Collective
---@field all_to_all fun(self: Group, size: Quantity|Quantity[], options: CollectiveOptions?)
---@field barrier fun(self: Group, options: CollectiveOptions?)
---@field iall_reduce StartedCollective
---@field iall_gather StartedCollective
---@field ireduce_scatter StartedCollective
---@field ibroadcast StartedCollective
---@field ireduce StartedCollective
---@field igather StartedCollective
---@field iscatter StartedCollective
---@field isendrecv StartedCollective
---@field iall_to_all fun(self: Group, size: Quantity|Quantity[], options: CollectiveOptions?): Request
---@field ibarrier fun(self: Group, options: CollectiveOptions?): Request

---@alias GridOptions { periodic: boolean?, lattice: number[]? }

---@class Grid
---@field neighbours fun(self: Grid, sizes: Quantity[]?): Neighbour[] a list for exchange
---@field neighbour fun(self: Grid, dimension: integer, step: integer): integer?
---@field dims fun(self: Grid): integer[]
---@field coordinates fun(self: Grid): integer[]
---@field rank_at fun(self: Grid, coordinates: integer[]): integer?
---@field line fun(self: Grid, dimension: integer): Group

---@class Random
---@field uniform fun(self: Random, low: number?, high: number?): number
---@field integer fun(self: Random, low: integer, high: integer): integer
---@field normal fun(self: Random, mean: number, deviation: number): number
---@field lognormal fun(self: Random, mean: number, deviation: number): number
---@field exponential fun(self: Random, mean: number): number
---@field gamma fun(self: Random, shape: number, scale: number): number
---@field weibull fun(self: Random, shape: number, scale: number): number
---@field poisson fun(self: Random, mean: number): integer
---@field binomial fun(self: Random, trials: integer, chance: number): integer
---@field permutation fun(self: Random, n: integer): integer[] of 0 to n - 1

---@class Fabric
---@field name string
---@field topology string
---@field dims integer[] of a torus or mesh; otherwise empty
---@field link Figures
---@field nic Figures
---@field nics integer on a node
---@field rate number of a link, in bytes of data a second
---@field switch_latency number
---@field nodes_per_leaf integer on the switch of the first NIC; 1 without switches

---@class Cluster
---@field ranks integer
---@field nodes integer
---@field ranks_per_node integer
---@field ranks_per_domain integer of NVLink, or of a node without it
---@field gpus_per_node integer that rank 0's node has, however many of them the job takes
---@field gpus_per_domain integer the same for its NVLink domain
---@field gpu_link_rate number that one GPU can send over NVLink or xGMI; 0 without them
---@field world Group
---@field gpu Figures|false rank 0's
---@field cpu Figures
---@field fabrics Fabric[]
---@field detail "bundles"|"ranks"|"messages"
---@field halls integer
---@field jitter number
---@field node_of fun(self: Cluster, id: integer): integer
---@field type_of fun(self: Cluster, id: integer): string
---@field gpu_of fun(self: Cluster, id: integer): Figures|false
---@field cpu_of fun(self: Cluster, id: integer): Figures
---@field ranks_on fun(self: Cluster, node: integer): integer[]
---@field cores_on fun(self: Cluster, node: integer): integer
---@field disks_on fun(self: Cluster, node: integer): integer
---@field fabric_between fun(self: Cluster, from: integer, to: integer, options: { via: string? }?): string?
---@field kernel_time fun(self: Cluster, work: Kernel): number
---@field gemm_time fun(self: Cluster, product: Gemm): number
---@field attention_time fun(self: Cluster, attention: Attention): number
---@field sequence fun(self: Cluster, list: (Kernel|Gemm)[]): Sequence
---@field random fun(self: Cluster, name: string): Random
---@field cannot_run fun(self: Cluster, reason: string) ends the run with exit 1

---@alias Relation "proportional"|"inverse" of a metric to the run's time, whose interval it then gets

---@class Result
---@field time number
---@field energy number
---@field compute number
---@field communication number
---@field waiting number
---@field overhead number
---@field gpu_memory number
---@field ranks integer
---@field phases table<string, number>
---@field metrics table<string, number|table<"mean"|"count"|"min"|"p50"|"p90"|"p99"|"p999"|"max", number>>
---@field metric fun(self: Result, name: string, value: number|string, unit: (Dimension|string)?, relation: Relation?)
---@field note fun(self: Result, text: string)

---@class Units
---@field parse fun(text: string, type: Dimension?): number
---@field format fun(value: number, type: Dimension): string

---@class Files each reads only a path that the user gave to a parameter of type "file"
---@field text fun(path: string): string without a byte-order mark, and with "\n" for line ends
---@field json fun(path: string, null: any?): any whole numbers are integers; `null` stands for JSON's, nil unless given
---@field csv fun(path: string, columns: { [1]: string, [2]: "text"|"number"|"count" }[]): table[] each with its `line`

---@class Algorithms
---@field names fun(): string[] "auto" and the built-in ones, as the choices of a parameter

---@type fun(definition: Scenario): Scenario
scenario = nil

---@type Algorithms
algorithms = nil

---@type Units
units = nil

---@type Files
files = nil
