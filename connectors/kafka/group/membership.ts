import { map } from 'rxjs';
import { splitPartitionName } from '../../../src/core/message.ts';
import type { Assignment, Membership } from '../../../src/core/share.ts';
import { follow } from '../follow.ts';
import { type GroupSettings, type Lease, Member } from './member.ts';
import { LISTING_SLOT, slotOfFile, slotOfPartition } from './slots.ts';

/** A node's place in the consumer group that shares one pipeline's streams out. */
export class GroupMembership implements Membership {
  private readonly settings: GroupSettings;
  private readonly slotOf: (name: string, slots: number) => number;
  private member: Member | undefined;

  constructor(settings: GroupSettings, hasPartitions: boolean) {
    this.settings = settings;
    this.slotOf = hasPartitions ? slotOfPartition : slotOfFile;
  }

  get isJoined(): boolean {
    return this.member !== undefined;
  }

  async assignment(signal: AbortSignal): Promise<Assignment> {
    const [member, { slots, slotCount, revoked }] = await this.lease(signal);
    // The pipelines share the topic, so a value starts with its group.
    const prefix = `${JSON.stringify(this.settings.groupId)} `;
    const messageFor = (key: string) => ({ key, value: prefix + key, partition: slotOfFile(key, slotCount) });
    return {
      revoked,
      owns: (name) => slots.has(this.slotOf(name, slotCount)),
      hasListing: slots.has(LISTING_SLOT),
      post: async (names) => (names.length > 0 ? member.send(names.map(messageFor)) : undefined),
      posted: follow(this.settings, (name) => slots.has(splitPartitionName(name).partition)).pipe(
        map((values) => values.flatMap((value) => (value.startsWith(prefix) ? [value.slice(prefix.length)] : []))),
      ),
    };
  }

  /** Joins, and says whether the group has no other member. */
  async isAlone(): Promise<boolean> {
    const [, { slots, slotCount }] = await this.lease(new AbortController().signal);
    return slots.size === slotCount;
  }

  async leave(): Promise<void> {
    const { member } = this;
    this.member = undefined;
    await member?.close();
  }

  private async lease(signal: AbortSignal): Promise<[Member, Lease]> {
    this.member ??= new Member(this.settings);
    try {
      return [this.member, await this.member.lease(signal)];
    } catch (error) {
      await this.leave();
      throw error;
    }
  }
}
