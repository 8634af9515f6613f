package dev.bobbin.local;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;

/**
 * The sibling file {@code DIRECTORY.manifest}, which lists the files of a cached directory as they
 * were built. The directory is valid while none of them is missing or modified. New files are
 * allowed.
 */
public final class Manifest {
  private Manifest() {}

  public static void write(Path directory) throws IOException {
    CacheFile.writeText(getPath(directory), String.join("\0", listFiles(directory)));
  }

  /** If {@code directory} has no manifest, writes one and returns true. */
  public static boolean verify(Path directory) throws IOException {
    if (!Files.exists(getPath(directory))) {
      write(directory);
      return true;
    }
    Optional<String> recorded = CacheFile.readText(getPath(directory));
    return recorded.isPresent()
        && listFiles(directory).containsAll(Arrays.asList(StringUtils.split(recorded.get(), '\0')));
  }

  public static Path getPath(Path directory) {
    return directory.resolveSibling(directory.getFileName() + ".manifest");
  }

  private static Set<String> listFiles(Path directory) throws IOException {
    Set<String> entries = new HashSet<>();
    int prefixLength = directory.toString().length();
    Files.walkFileTree(
        directory,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
            // Python and libraries such as fontconfig rewrite their own caches.
            return path.endsWith("__pycache__") || path.endsWith("var/cache")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
            String name = path.toString().substring(prefixLength);
            entries.add(name + " " + describeFile(path, name, attributes));
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path path, IOException deletedOrUnreadable) {
            return FileVisitResult.CONTINUE;
          }
        });
    return entries;
  }

  private static String describeFile(Path path, String name, BasicFileAttributes attributes) {
    if (attributes.isSymbolicLink()) {
      return Files.exists(path) ? "link" : "dangling";
    }
    // The check costs a system call, so it is limited to the top level and directories such as bin.
    boolean isExecutable = StringUtils.countMatches(name, '/') <= 2 && Files.isExecutable(path);
    // Uses whole seconds, since an archive that restores the cache may drop the fraction.
    return attributes.size()
        + " "
        + attributes.lastModifiedTime().to(TimeUnit.SECONDS)
        + (isExecutable ? " x" : "");
  }
}
