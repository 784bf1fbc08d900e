//! Reads many inputs at once: small files in batches, and a large file in chunks of records.

use std::{
    fs::File,
    io,
    ops::{ControlFlow, Range},
    path::{Path, PathBuf},
};

use crate::{
    Format, Origin, ReadError, Recorded,
    assemble::Assembler,
    formats::{self, Part},
    input::{self, Frame, Splitter, Stream},
    ordered,
};

/// Somewhere that traces come from.
pub enum Input {
    /// A file of any name, or a folder tree of `.json`, `.jsonl` and `.ndjson` files, perhaps `.gz` or `.zst`.
    Path(PathBuf),
    Stdin,
    /// Traces that the caller has read.
    Traces(Box<dyn Iterator<Item = Result<Recorded, ReadError>> + Send>),
}

/// `-` is standard input.
impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Reader {
    /// Without it, each record's shape tells.
    pub format: Option<Format>,
    /// The key, label or span attribute that holds a run's reference.
    pub reference_from: Option<String>,
}

const FILES_IN_A_BATCH: usize = 64;
/// A larger file is shared among the workers. It is also the most that a batch goes on after.
const WHOLE_FILE_BYTES: usize = 2 << 20;
const CHUNK_BYTES: usize = 256 << 10;
const FRAMES_IN_A_CHUNK: usize = 512;

enum Task {
    File(PathBuf),
    Stdin,
    Given(Box<Result<Recorded, ReadError>>),
}

/// What a worker made of some tasks, and what it left to be shared out.
struct Batch<T> {
    done: Vec<Result<T, ReadError>>,
    large: Option<(Origin, Stream<'static>)>,
    left: Vec<Task>,
}

struct Chunk {
    bytes: Vec<u8>,
    frames: Vec<(u64, Frame<Range<usize>>)>,
}

enum Piece<T> {
    Done(T),
    Part(Option<u64>, Part),
}

type Deliver<'a, T> = &'a mut dyn FnMut(Result<T, ReadError>) -> ControlFlow<()>;
type Work<'a, T> = &'a (dyn Fn(Recorded) -> T + Sync);

impl Reader {
    /// Runs `work` on each trace, on all cores, and gives its results to `deliver` in input order.
    ///
    /// Memory does not grow with the number of traces. Whatever cannot be read comes as an error in its place,
    /// and the rest go on until `deliver` breaks. A large file's spans and logged requests are parsed on all
    /// cores, but their runs are put together, and given to `work`, on the calling thread.
    pub fn read<T: Send>(
        &self,
        inputs: Vec<Input>,
        work: impl Fn(Recorded) -> T + Sync,
        mut deliver: impl FnMut(Result<T, ReadError>) -> ControlFlow<()>,
    ) {
        let _ = self.run(&mut inputs.into_iter().flat_map(tasks), FILES_IN_A_BATCH, &work, &mut deliver);
    }

    /// Reads the bytes of one file, on this thread.
    pub fn read_bytes(&self, name: &str, bytes: &[u8]) -> Vec<Result<Recorded, ReadError>> {
        let (mut stream, mut all) = (Stream::default(), Vec::new());
        stream.open(bytes);
        let is_whole = !stream.fill(WHOLE_FILE_BYTES);
        self.read_alone(Path::new(name).into(), &mut stream, is_whole, &mut |read| all.push(read));
        all
    }

    fn run<T: Send>(
        &self,
        tasks: &mut (dyn Iterator<Item = Task> + Send),
        batch_size: usize,
        work: Work<T>,
        deliver: Deliver<T>,
    ) -> ControlFlow<()> {
        let batches = std::iter::from_fn(|| Some(tasks.take(batch_size).collect::<Vec<_>>()));
        ordered::map(
            batches.take_while(|tasks| !tasks.is_empty()),
            |tasks| self.read_batch(tasks, work),
            |Batch { done, large, left }| {
                done.into_iter().try_for_each(&mut *deliver)?;
                if let Some((origin, stream)) = large {
                    self.read_shared(origin, stream, work, deliver)?;
                }
                if left.is_empty() {
                    return ControlFlow::Continue(());
                }
                self.run(&mut left.into_iter(), 1, work, deliver)
            },
        )
    }

    fn read_batch<T>(&self, tasks: Vec<Task>, work: Work<T>) -> Batch<T> {
        let (mut done, mut large) = (Vec::with_capacity(tasks.len()), None);
        let mut emit = |read: Result<Recorded, ReadError>| done.push(read.map(work));
        let (mut tasks, mut stream, mut bytes) = (tasks.into_iter(), Stream::default(), 0);
        while bytes < WHOLE_FILE_BYTES
            && let Some(task) = tasks.next()
        {
            let origin: Origin = match task {
                Task::Stdin => {
                    stream.open(io::stdin());
                    Path::new("-").into()
                }
                Task::File(path) => {
                    if let Err(error) = File::open(&path).map(|file| stream.open(file)) {
                        emit(Err(ReadError::new(&*path, error)));
                        continue;
                    }
                    path.as_path().into()
                }
                Task::Given(read) => {
                    emit(*read);
                    continue;
                }
            };
            if stream.fill(WHOLE_FILE_BYTES) {
                large = Some((origin, stream));
                break;
            }
            bytes += stream.unread().len();
            self.read_alone(origin, &mut stream, true, &mut emit);
        }
        Batch { done, large, left: tasks.collect() }
    }

    fn read_alone(
        &self,
        origin: Origin,
        stream: &mut Stream,
        is_whole: bool,
        emit: &mut dyn FnMut(Result<Recorded, ReadError>),
    ) {
        let mut assembler = Assembler::new(origin);
        // Most files are one object, which needs no splitting.
        let is_read = is_whole
            && stream.failure.is_none()
            && stream.unread().starts_with(b"{")
            && formats::read(self, stream.unread(), &mut |part| assembler.add(None, part, emit)).is_ok();
        if !is_read {
            let mut splitter = Splitter::new(stream);
            while !assembler.has_given_up()
                && let Some((line, frame)) = splitter.next()
            {
                self.read_frame(line, frame, &mut |line, part| assembler.add(line, part, emit));
            }
        }
        assembler.finish(emit);
    }

    fn read_shared<T: Send>(
        &self,
        origin: Origin,
        mut stream: Stream,
        work: Work<T>,
        deliver: Deliver<T>,
    ) -> ControlFlow<()> {
        let mut splitter = Splitter::new(&mut stream);
        let mut assembler = Assembler::new(origin.clone());
        let mut flow = ControlFlow::Continue(());
        let mut send = |read: Result<T, ReadError>| {
            if flow.is_continue() {
                flow = deliver(read);
            }
            flow
        };
        let _ = ordered::map(
            std::iter::from_fn(|| Chunk::next(&mut splitter)),
            |chunk| self.read_chunk(&origin, chunk, work),
            |pieces| {
                let mut flow = ControlFlow::Continue(());
                for piece in pieces {
                    match piece {
                        Piece::Done(done) => {
                            assembler.note_trace();
                            flow = send(Ok(done));
                        }
                        Piece::Part(line, part) => {
                            assembler.add(line, part, &mut |read| flow = send(read.map(work)))
                        }
                    }
                    if assembler.has_given_up() {
                        return ControlFlow::Break(());
                    }
                }
                flow
            },
        );
        assembler.finish(&mut |read| _ = send(read.map(work)));
        flow
    }

    fn read_chunk<T>(&self, origin: &Origin, Chunk { bytes, frames }: Chunk, work: Work<T>) -> Vec<Piece<T>> {
        let mut pieces = Vec::with_capacity(frames.len());
        for (line, frame) in frames {
            self.read_frame(line, frame.map(|range| &bytes[range]), &mut |line, part| {
                pieces.push(match part {
                    Part::Trace(trace, format) => {
                        Piece::Done(work(Recorded { origin: origin.at(line), trace, format }))
                    }
                    part => Piece::Part(line, part),
                });
            });
        }
        pieces
    }

    pub(crate) fn read_frame(
        &self,
        line: u64,
        frame: Frame<&[u8]>,
        found: &mut dyn FnMut(Option<u64>, Part),
    ) {
        match frame {
            Frame::Bracket => found(Some(line), Part::Bracket),
            Frame::Failure(cause) => found(Some(line), Part::Broken(cause)),
            Frame::Record(bytes) => {
                if let Err(error) = formats::read(self, bytes, &mut |part| found(Some(line), part)) {
                    found(Some(line + error.lines_down), Part::Broken(error.cause));
                }
            }
        }
    }
}

impl Chunk {
    fn next(splitter: &mut Splitter) -> Option<Self> {
        let (mut bytes, mut frames) = (Vec::with_capacity(CHUNK_BYTES + CHUNK_BYTES / 4), Vec::new());
        while bytes.len() < CHUNK_BYTES
            && frames.len() < FRAMES_IN_A_CHUNK
            && let Some((line, frame)) = splitter.next()
        {
            let copied = frame.map(|record| {
                bytes.extend_from_slice(record);
                bytes.len() - record.len()..bytes.len()
            });
            frames.push((line, copied));
        }
        (!frames.is_empty()).then_some(Self { bytes, frames })
    }
}

fn tasks(input: Input) -> Box<dyn Iterator<Item = Task> + Send> {
    match input {
        Input::Stdin => Box::new(std::iter::once(Task::Stdin)),
        Input::Traces(traces) => Box::new(traces.map(|read| Task::Given(Box::new(read)))),
        Input::Path(path) => Box::new(
            input::files(&path, &["json", "jsonl", "ndjson"], &["gz", "zst"])
                .map(|file| file.map_or_else(|error| Task::Given(Box::new(Err(error))), Task::File)),
        ),
    }
}
