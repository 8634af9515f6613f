package dev.bobbin.sandbox.daemon;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local file system with {@code chmod} as a system call, as on a cluster with libhadoop.
 * Without it, the NodeManager forks a process for each file that it extracts.
 */
public final class NoForkLocalFs extends DelegateToFileSystem {
  public NoForkLocalFs(URI uri, Configuration configuration)
      throws IOException, URISyntaxException {
    super(uri, new DirectChmod(), configuration, "file", false);
  }

  @Override
  public int getUriDefaultPort() {
    return -1;
  }

  @Override
  public boolean isValidName(String name) {
    return true;
  }

  private static final class DirectChmod extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      Files.setAttribute(pathToFile(path).toPath(), "unix:mode", (int) permission.toShort());
    }
  }
}
