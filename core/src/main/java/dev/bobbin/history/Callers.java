package dev.bobbin.history;

import dev.bobbin.local.LinuxProcesses;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.lang3.StringUtils;

/**
 * The callers whose {@code last} this process may use: its subshells, its calling script and its
 * terminal. Each key includes a start time and the boot id, so neither a reused pid nor another
 * host with the same home directory gives the same key.
 *
 * @param process this process's key
 * @param keys the callers' keys, innermost first
 * @param sequence orders commands; Linux's monotonic clock is the same for all processes
 */
record Callers(String process, List<String> keys, Optional<Terminal> terminal, long sequence) {
  private static final Set<String> SHELLS =
      Set.of("sh", "ash", "bash", "busybox", "dash", "ksh", "ksh93", "mksh", "zsh");

  /** Programs that run one command as their child, on behalf of their own parent. */
  private static final Set<String> WRAPPERS =
      Set.of("flock", "runuser", "strace", "su", "sudo", "time", "timeout", "xargs");

  /** {@code name} is DEVICE-SESSION. */
  record Terminal(String name, String key, Instant sessionStart) {}

  // Read once: a script may exit while the submission that it started is still running.
  private static final class Current {
    static final Callers CALLERS = Uncheck.get(Callers::read);
  }

  static Callers getCurrent() {
    return Current.CALLERS;
  }

  /**
   * Includes this process's key: if a shell execs its final command, that command has the key of
   * the script that submitted.
   */
  List<String> getLookupKeys() {
    return Stream.concat(Stream.of(process), keys.stream()).distinct().toList();
  }

  private static Callers read() throws IOException {
    Stat self = Stat.read(ProcessHandle.current().pid()).orElseThrow();
    String systemId = StringUtils.substringAfterLast(LinuxProcesses.getCurrentIdentity(), '~');
    // A program that uses the library is its own caller.
    List<Stat> processes =
        System.getProperty("bobbin.launcher") == null ? List.of(self) : findCallingProcesses(self);
    List<String> keys = new ArrayList<>();
    processes.forEach(process -> keys.add(process.toKey(systemId)));
    Optional<Terminal> terminal =
        self.terminal() == 0 ? Optional.empty() : Optional.of(readTerminal(self, systemId));
    terminal.map(Terminal::key).ifPresent(keys::add);
    return new Callers(self.toKey(systemId), List.copyOf(keys), terminal, System.nanoTime());
  }

  /**
   * Returns the subshells that enclose {@code self}, and then the script. A parent in another
   * session, such as cron or sshd, is excluded because it also runs unrelated commands. For an
   * interactive shell, the terminal is the caller.
   */
  private static List<Stat> findCallingProcesses(Stat self) {
    List<Stat> callers = new ArrayList<>();
    Optional<Stat> parent = Stat.read(self.parent());
    while (parent.isPresent() && parent.get().session() == self.session()) {
      Stat process = parent.get();
      String program = process.getProgramName();
      if (!WRAPPERS.contains(program)) {
        if (self.terminal() != 0 && process.ignoresTerminalStop()) {
          break;
        }
        callers.add(process);
        if (!process.isForkWithoutExec() || !SHELLS.contains(program)) {
          break;
        }
      }
      parent = Stat.read(process.parent());
    }
    return callers;
  }

  private static Terminal readTerminal(Stat self, String systemId) {
    String name = self.terminal() + "-" + self.session();
    long leaderStartTicks = Stat.read(self.session()).map(Stat::startTicks).orElse(0L);
    return new Terminal(
        name,
        "terminal-" + name + "~" + leaderStartTicks + "~" + systemId,
        ProcessHandle.of(self.session())
            .flatMap(leader -> leader.info().startInstant())
            .orElse(Instant.EPOCH));
  }

  /** Fields of {@code /proc/PID/stat}. */
  private record Stat(
      long pid,
      long parent,
      long session,
      long terminal,
      long flags,
      long startTicks,
      long ignoredSignals) {
    private static final long PF_FORKNOEXEC = 0x40;
    private static final int SIGTSTP = 20;

    /** Empty if the process has exited, or {@code hidepid} hides it. */
    static Optional<Stat> read(long pid) {
      try {
        List<String> fields = LinuxProcesses.readStatFields(Long.toString(pid));
        return Optional.of(
            new Stat(
                pid,
                Long.parseLong(fields.get(1)),
                Long.parseLong(fields.get(3)),
                Long.parseLong(fields.get(4)),
                Long.parseLong(fields.get(6)),
                Long.parseLong(fields.get(19)),
                Long.parseUnsignedLong(fields.get(30))));
      } catch (IOException unavailable) {
        return Optional.empty();
      }
    }

    String toKey(String systemId) {
      return pid + "~" + startTicks + "~" + systemId;
    }

    boolean isForkWithoutExec() {
      return (flags & PF_FORKNOEXEC) != 0;
    }

    /**
     * Identifies an interactive shell: every shell with job control ignores SIGTSTP, and scripts do
     * not.
     */
    boolean ignoresTerminalStop() {
      return (ignoredSignals & (1L << (SIGTSTP - 1))) != 0;
    }

    String getProgramName() {
      return ProcessHandle.of(pid)
          .flatMap(process -> process.info().command())
          .map(command -> Path.of(command).toFile().getName())
          .orElse("");
    }
  }
}
