package dev.bobbin.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.io.Directories;
import dev.bobbin.local.CachedDirectory;
import dev.bobbin.local.LinuxProcesses;
import dev.bobbin.local.LocalDirectories;
import dev.bobbin.process.ExecutionContext;
import dev.bobbin.process.TestingContexts;
import dev.bobbin.spark.SiteConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalCacheTest {
  private static final FileTime EXPIRED_TIME = FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));

  @TempDir Path directory;

  @Test
  void pruneRetainsAnEnvironmentThatThisProcessUses() throws IOException {
    ExecutionContext context = TestingContexts.create(directory);
    Path environment =
        CachedDirectory.getOrBuild(
            LocalDirectories.of(context).getCacheDirectory("environments"),
            "key",
            false,
            target -> TestingContexts.writeFiles(target, "a", ""));
    Files.setLastModifiedTime(environment, EXPIRED_TIME);

    assertThat(new LocalCache(context).prune(Duration.ZERO, 0)).isEmpty();
    assertThat(environment).isDirectory();
  }

  @Test
  void evictionRunsInAnotherProcessAtLowPriority() throws IOException, InterruptedException {
    ExecutionContext context = TestingContexts.create(directory);
    Path environments =
        TestingContexts.writeFiles(
            LocalDirectories.of(context).getCacheDirectory("environments"),
            "old/a",
            "",
            "recent/a",
            "",
            ".interrupted.partial/a",
            "");
    Files.setLastModifiedTime(environments.resolve("old"), EXPIRED_TIME);
    Files.setLastModifiedTime(
        Files.createFile(environments.resolveSibling("pruned")), EXPIRED_TIME);

    new LocalCache(context)
        .startEvictionIfDue(SiteConfiguration.loadFromHost(context, List.of()).config());

    // The wrapper script sets the priority before it executes Java.
    Optional<ProcessHandle> eviction = Optional.empty();
    for (int i = 0; i < 1000 && eviction.isEmpty(); i++) {
      Thread.sleep(5);
      eviction =
          ProcessHandle.current()
              .children()
              .filter(child -> child.info().command().orElse("").endsWith("/java"))
              .findFirst();
    }
    assertThat(eviction).isPresent();
    long pid = eviction.get().pid();
    assertThat(LinuxProcesses.readStatFields(Long.toString(pid)).get(16)).isEqualTo("19");
    assertThat(Files.readString(Path.of("/proc/" + pid + "/autogroup"))).contains("nice 19");
    assertThat(eviction.get().onExit()).succeedsWithin(Duration.ofMinutes(5));
    assertThat(Directories.listChildren(environments).stream().filter(Files::isDirectory))
        .containsExactly(environments.resolve("recent"));
  }
}
