/** Wakes one waiting loop. A raise while it is awake ends its next wait at once, so none is lost. */
export class Signal {
  private isRaised = false;
  private resume: (() => void) | undefined;

  raise(): void {
    this.isRaised = true;
    this.resume?.();
  }

  async wait(timeoutMs?: number): Promise<void> {
    if (!this.isRaised) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.resume = resolve;
        if (timeoutMs !== undefined) timer = setTimeout(resolve, Math.max(0, timeoutMs));
      });
      clearTimeout(timer);
    }
    this.isRaised = false;
    this.resume = undefined;
  }
}
