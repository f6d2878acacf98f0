import type { Names } from "../../terraform/schema";

export const EKS: Names = {
  fields: { "aws_eks_cluster.certificate_authority": { single: true } },
  autoNames: {
    aws_eks_cluster: ["name", 100],
    aws_eks_fargate_profile: ["fargateProfileName", 63],
    aws_eks_node_group: ["nodeGroupName", 63],
  },
};
