import type { Request } from './requests.ts';

export type TopicConfig = Readonly<Record<string, string | undefined>>;

interface TopicAnswer {
  readonly error: number;
  readonly topic: string;
}

const TOPIC_RESOURCE = 2;
const CREATION_MS = 20_000;

export function describeConfigs(
  topics: readonly string[],
  keys: readonly string[],
): Request<(TopicAnswer & { readonly config: TopicConfig })[]> {
  return {
    name: 'DescribeConfigs',
    apiKey: 32,
    versions: [1],
    write(out) {
      out.array(topics, (topic) =>
        out
          .int8(TOPIC_RESOURCE)
          .string(topic)
          .array(keys, (key) => out.string(key)),
      );
      out.int8(0); // include_synonyms
    },
    read(input) {
      input.int32(); // throttle_time_ms
      return input.array(() => {
        const error = input.int16();
        input.string(); // error_message
        input.int8(); // resource_type
        const topic = input.string();
        const entries = input.array(() => {
          const entry = [input.string(), input.string()];
          input.skip(3); // read_only, config_source, is_sensitive
          input.array(() => [input.string(), input.string(), input.int8()]); // synonyms
          return entry;
        });
        return { error, topic, config: Object.fromEntries(entries) };
      });
    },
  };
}

/** Only the controller takes it. */
export function createTopic(
  topic: string,
  partitions: number,
  replicas: number,
  config: Readonly<Record<string, string>>,
): Request<TopicAnswer & { readonly message: string }> {
  return {
    name: 'CreateTopics',
    apiKey: 19,
    versions: [2],
    write(out) {
      out.array([topic], () => {
        out.string(topic).int32(partitions).int16(replicas);
        out.array([], () => {}); // assignments
        out.array(Object.entries(config), ([key, value]) => out.string(key).string(value));
      });
      out.int32(CREATION_MS).int8(0); // with validate_only
    },
    read(input) {
      input.int32(); // throttle_time_ms
      return input.array(() => ({ topic: input.string(), error: input.int16(), message: input.string() }))[0];
    },
  };
}
