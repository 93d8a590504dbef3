const REFUSED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|UNKNOWN_CA|ALERT_HANDSHAKE_FAILURE|WRONG_VERSION_NUMBER|^EPROTO$/;

/** Whether Node's code is for a certificate or a protocol that one side does not accept. Waiting does not mend these. */
export function isTlsRefusal(code: string): boolean {
  return REFUSED.test(code);
}
