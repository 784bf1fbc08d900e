//! A server that is a program on stdio. It ends with the proxy, and so does all that it started.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::Server;
use crate::config::Program;
use crate::frame::Message;
use crate::limits;
use crate::pipe::{Intake, Outlet, Pipe};

/// How long a server gets to leave after its input is closed, and again after it is told to.
const PATIENCE: Duration = Duration::from_millis(750);
/// What gives access to the guard or its log is not for servers.
const SECRETS: [&str; 3] = ["PATHGATE_TOKEN", "PATHGATE_APPROVER_TOKEN", "PATHGATE_STORE"];

pub struct Process {
    program: Program,
    state: Mutex<State>,
}

enum State {
    Idle,
    Running(Running),
    /// With what happened. The handshake died with the process, so only a stateless request revives it.
    Gone(String),
    Stopped,
}

struct Running {
    input: Outlet,
    /// Dropped to stop the process.
    keep: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

impl Process {
    pub fn new(program: Program) -> Self {
        Self { program, state: Mutex::new(State::Idle) }
    }

    pub fn start(&self, server: &Arc<Server>) -> Result<(), String> {
        *self.state.lock() = State::Running(self.spawn(server)?);
        Ok(())
    }

    pub fn send(&self, server: &Arc<Server>, message: &Message) -> Result<(), String> {
        let mut state = self.state.lock();
        loop {
            match &*state {
                State::Running(running) if running.input.waiting() >= 2 * limits::OPEN_REQUESTS => {
                    return Err("does not read its input".into());
                }
                State::Running(running) => {
                    // If the input is closed, the supervisor is about to say why.
                    running.input.push(message);
                    return Ok(());
                }
                State::Gone(cause) if !message.is_stateless() => return Err(cause.clone()),
                State::Stopped => return Err("was stopped".into()),
                State::Idle | State::Gone(_) => *state = State::Running(self.spawn(server)?),
            }
        }
    }

    pub async fn stop(&self, for_good: bool) {
        let was = std::mem::replace(&mut *self.state.lock(), State::Stopped);
        match was {
            State::Running(Running { input, keep, supervisor }) => {
                drop((input, keep));
                let _ = supervisor.await;
            }
            State::Stopped => return,
            State::Idle | State::Gone(_) => {}
        }
        if !for_good {
            *self.state.lock() = State::Idle;
        }
    }

    fn spawn(&self, server: &Arc<Server>) -> Result<Running, String> {
        let Program { command: program, args, env, folder, withheld } = &self.program;
        let mut command = Command::new(program);
        for secret in SECRETS.iter().chain(withheld) {
            command.env_remove(secret);
        }
        command.args(args).envs(env.iter().cloned());
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        let cannot = |error: io::Error| format!("cannot be started: `{}`: {error}", program.display());
        let ((stdin, input), (output, stdout)) = (io::pipe().map_err(cannot)?, io::pipe().map_err(cannot)?);
        command.stdin(stdin).stdout(stdout).kill_on_drop(true);
        let group = Group::open(&mut command).map_err(cannot)?;
        let child = command.spawn().map_err(cannot)?;
        let reader = server.clone();
        let reading = Intake::open(Pipe::new(output), move |line, read| {
            let server = reader.clone();
            async move {
                match read {
                    Ok(message) => server.receive(message, None).await,
                    Err(why) => server.receive_junk(&line, &why),
                }
            }
        });
        let (keep, stop) = oneshot::channel();
        let supervisor = tokio::spawn(supervise(server.clone(), child, group, reading, stop));
        Ok(Running { input: Outlet::new(Pipe::new(input)), keep, supervisor })
    }
}

async fn supervise(
    server: Arc<Server>,
    mut child: Child,
    group: Group,
    mut reading: Intake,
    stop: oneshot::Receiver<()>,
) {
    let was_stopped = tokio::select! {
        () = reading.ended() => false,
        _ = child.wait() => false,
        _ = stop => true,
    };
    let status = timeout(PATIENCE, child.wait()).await;
    group.end(&mut child).await;
    // Its last replies may still be in the pipe.
    let _ = timeout(PATIENCE, reading.ended()).await;
    drop(reading);
    if !was_stopped && let super::Transport::Process(process) = &server.transport {
        let cause = match status {
            Ok(Ok(status)) => format!("has ended ({status})"),
            _ => "closed its output".into(),
        };
        crate::note(format_args!("server `{}` {cause}", server.name));
        if let state @ State::Running(_) = &mut *process.state.lock() {
            *state = State::Gone(cause.clone());
        }
        server.abandon(&cause);
    }
}

/// A process group, led by a shell that kills it when its pipe from the proxy closes. That happens even
/// if the proxy is killed outright, and it reaches what launchers such as `npx` start.
#[cfg(unix)]
struct Group(Child);

#[cfg(unix)]
impl Group {
    fn open(member: &mut Command) -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' TERM; read line; sleep 1; kill -KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = Self(leader);
        member.process_group(group.id().ok_or(io::ErrorKind::NotFound)?.as_raw_nonzero().get());
        Ok(group)
    }

    async fn end(mut self, child: &mut Child) {
        use rustix::process::{Signal, kill_process_group};
        // The leader is not reaped until the end, so the group's id cannot have been reused.
        if let Some(group) = self.id() {
            let _ = kill_process_group(group, Signal::TERM);
            let _ = timeout(PATIENCE, child.wait()).await;
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = child.kill().await;
        let _ = self.0.wait().await;
    }

    fn id(&self) -> Option<rustix::process::Pid> {
        rustix::process::Pid::from_raw(self.0.id()?.try_into().ok()?)
    }
}

#[cfg(not(unix))]
struct Group;

#[cfg(not(unix))]
impl Group {
    fn open(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    async fn end(self, child: &mut Child) {
        let _ = child.kill().await;
    }
}
