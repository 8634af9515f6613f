package dev.bobbin.run;

import java.util.function.BooleanSupplier;

/** Limits how many items one task may process, so that its cost does not depend on the backlog. */
public final class Budget {
  private final BooleanSupplier cancelled;
  private final boolean limited;
  private int remaining;

  private Budget(boolean limited, int remaining, BooleanSupplier cancelled) {
    this.limited = limited;
    this.remaining = remaining;
    this.cancelled = cancelled;
  }

  public static Budget of(int itemCount, BooleanSupplier cancelled) {
    return new Budget(true, itemCount, cancelled);
  }

  /** For explicit cleanup commands, which process the entire backlog. */
  public static Budget unlimited() {
    return new Budget(false, 0, () -> false);
  }

  boolean isLimited() {
    return limited;
  }

  /** False once the budget is exhausted or the task is cancelled. */
  public boolean tryAcquire() {
    return !limited || (remaining-- > 0 && !cancelled.getAsBoolean());
  }
}
